//! Which part of a process's life was recorded, and in which part a gap can be trusted to be one.

mod early;
mod missing;
mod ranges;
mod watch;
mod windows;

pub use early::starts as early_starts;
pub use watch::finish;
