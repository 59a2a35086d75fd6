//! The timeline: lanes of spans, from a second pass over the profile's files.

mod excerpt;
mod gather;
mod groups;
mod labels;
mod lane;
mod remarks;
mod spans;

pub use excerpt::typical_steps;
pub use groups::read;
