//! The steady state: each phase's step, and what is set apart.

mod apart;
mod floors;
mod kernels;
mod section;
mod slow;
mod words;

pub use apart::steady;
pub use section::section;
