//! Steps and phases. docs/steps.md has the method.
//!
//! [`find`] cuts one process's launches into pieces, by its `marks` or as `infer` finds loops, sorts those into `kinds`,
//! and times them. Idle blame then charges each part of the loop, and [`gather`] joins all processes in the model.

mod bag;
mod balance;
mod choice;
mod cuts;
mod find;
mod gather;
mod hints;
mod infer;
mod kinds;
mod launches;
mod levels;
mod marks;
mod members;
mod origins;
mod piece;
mod rhythm;
mod rotation;
mod sequence;
mod slow;
mod sums;
mod timing;

pub use find::find;
pub use gather::gather;
