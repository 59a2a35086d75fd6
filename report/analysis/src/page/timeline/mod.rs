//! The timeline: lanes of spans, from a second pass over the profile's files.

mod gather;
mod groups;
mod labels;
mod remarks;
mod spans;

pub use groups::read;
