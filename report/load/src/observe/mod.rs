//! Which part of a process's life was recorded, and in which part a gap can be trusted to be one.

mod early;
mod missing;
mod ranges;
mod watch;
mod windows;

pub use early::starts as early_starts;
pub use ranges::total_within as total_ranges_within;
pub use watch::finish;
