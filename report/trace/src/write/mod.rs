//! From the kept events to records.

mod file;
mod host;
mod nest;
mod output;
mod process;
mod stacks;
mod work;

pub use file::{Imported, write};
