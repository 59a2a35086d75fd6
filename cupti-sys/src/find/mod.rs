//! Finds the CUPTI to use, and says where it looked.

mod copies;
mod loaded;
mod open;
mod outcome;
mod places;
mod search;

pub use outcome::{Found, NotFound, Origin, Refusal, Refused, Source};
pub use places::{PREFIX_VARIABLE, Search};
