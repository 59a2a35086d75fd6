//! What a job is doing, and what it was doing when it failed or a signal ended it.

mod failures;
mod job;
mod launches;
mod stack;
mod threads;

pub use failures::failures;
pub use job::{at_signal, document};
