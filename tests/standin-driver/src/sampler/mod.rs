//! The GPU's side of PC sampling.

pub mod claim;
pub mod pool;
pub mod samples;
