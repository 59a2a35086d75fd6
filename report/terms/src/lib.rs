//! The units, sums and words that the model and the report share.
#![forbid(unsafe_code)]

mod blind;
mod category;
pub mod format;
mod idle_cause;
mod metric;
mod nearest;
pub mod order;
mod share;
mod source;
pub mod stalls;
pub mod sum;

pub use blind::Blind;
pub use category::Category;
pub use idle_cause::IdleCause;
pub use metric::GpuMetric;
pub use nearest::nearest;
pub use share::Share;
pub use source::{Source, SourceState};
