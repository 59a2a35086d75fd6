//! What the HTML page draws: the report, and the pictures that only a page has room for.
//!
//! `report/page/types` describes the same for the page's code. Kernels, frames, stacks and files are
//! named by their positions. Unlike the JSON report, none of this is a contract.

mod code;
mod flame;
mod pictures;
mod places;
mod steps;
mod timeline;
mod whole;

pub use code::*;
pub use flame::*;
pub use pictures::*;
pub use places::*;
pub use steps::*;
pub use timeline::*;
pub use whole::*;
