//! Reads, analyses and presents gpuprof profiles.
//!
//! [`load`] turns profile folders into one [`model::Profile`]. [`analysis`] answers questions about
//! it, [`view`] presents it, and [`timeline`] streams its single launches and samples.
#![forbid(unsafe_code)]
#![recursion_limit = "256"]

pub mod analysis;
pub mod cubin;
pub mod diff;
pub mod findings;
mod fold;
mod idle;
pub mod intervals;
mod load;
pub mod model;
pub mod names;
pub mod resolve;
pub mod sum;
pub mod synthetic;
pub mod timeline;
pub mod view;

pub use load::{LoadError, Progress, Request, load, more_samples};
