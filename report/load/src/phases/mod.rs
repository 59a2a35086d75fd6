//! The job's phases, from the loops of all its processes.

mod gather;
mod members;

pub use gather::gather;
