//! The commands for a job that is running.

pub mod capture;
mod job;
pub mod status;
