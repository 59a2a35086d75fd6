//! The typed report: every figure, name, label and note that a view may show.
//!
//! The analyses fill it, and the views draw it. Serialized, it is the JSON report, and its doc
//! comments are the descriptions in the JSON Schema. So a field is only ever added, and `None`
//! means not measured.
#![forbid(unsafe_code)]

mod assembly;
mod callers;
mod categories;
mod character;
mod communication;
mod counters;
pub mod diff;
mod findings;
mod host;
mod hot_lines;
mod idle;
mod kernel;
mod lines;
mod memory;
mod needs;
mod operators;
pub mod page;
mod phases;
mod ranks;
mod report;
mod rule;
mod run;
#[cfg(all(test, feature = "schema"))]
mod schema;
mod shared;
mod stacks;
mod status;
mod stragglers;
mod summary;
mod work;

pub use assembly::*;
pub use callers::*;
pub use categories::*;
pub use character::*;
pub use communication::*;
pub use counters::*;
pub use findings::*;
pub use host::*;
pub use hot_lines::*;
pub use idle::*;
pub use kernel::*;
pub use lines::*;
pub use memory::*;
pub use needs::*;
pub use operators::*;
pub use phases::*;
pub use ranks::*;
pub use report::*;
pub use rule::Rule;
pub use run::*;
pub use shared::*;
pub use stacks::*;
pub use status::*;
pub use stragglers::*;
pub use summary::*;
pub use work::*;
