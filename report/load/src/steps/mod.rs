//! Steps and phases. docs/steps.md has the method.
//!
//! [`find`] cuts one process's launches into pieces, by its `marks` or by their `pattern`, sorts those into phases,
//! and times them. Idle blame then charges each part of the loop, and [`gather`] joins all processes in the model.

mod find;
mod gather;
mod launches;
mod marks;
mod members;
mod origins;
mod pattern;
mod slow;
mod sums;
mod symbols;
mod timing;

pub use find::find;
pub use gather::gather;
