//! Follows the memory that a process gets from the driver, and sums it by call site.
//!
//! The sums are kept in the process, so they stay exact when no timeline is written, and what is kept
//! grows only with the sites and the live allocations.

mod calls;
mod change;
mod holdings;
mod ledger;
#[cfg(test)]
mod tests;
mod tracker;

pub use calls::Function;
pub use change::{Change, Origin};
pub use tracker::Tracker;
