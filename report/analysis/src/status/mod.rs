//! What a job is doing, and what it was doing when it failed or a signal ended it.

mod communicators;
mod failures;
mod groups;
mod moment;
mod process;
mod state;
mod whole;

pub use failures::failures;
pub use whole::{at_signal, status};
