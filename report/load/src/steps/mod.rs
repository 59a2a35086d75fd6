//! Steps and phases. docs/steps.md has the method.
//!
//! [`find`] cuts one process's launches into pieces, by its `marks` or by their `pattern`, sorts those into phases,
//! and times them. Idle blame then charges each part of the loop.

mod figures;
mod find;

mod launches;
mod marks;

mod origins;
mod pattern;
mod slow;
mod sorting;
mod sums;
mod symbols;
mod timing;

pub use find::find;
