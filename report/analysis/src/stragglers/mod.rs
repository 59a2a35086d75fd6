//! Who waits for whom. In a synchronous job every rank takes equally long, so the slow one is the
//! one that waits least.

mod align;
mod blame;
mod groups;
mod job;
mod lateness;
mod mix;
mod pattern;
mod rows;
mod words;

pub use job::Job;
pub use pattern::Straggler;
pub use rows::{late_steps, mean_step, straggler_row};
pub use words::{advice, evidence, headline, why_unnamed};
