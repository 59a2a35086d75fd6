//! What both kinds of sampling need first.

use super::errors::NOT_INITIALIZED;
use crate::ffi::{Code, Outcome};
use crate::settings::{SETTINGS, Sampling};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const NOT_SUPPORTED: Code = 27;
pub const INSUFFICIENT_PRIVILEGES: Code = 35;

pub static PROFILER_INITIALIZED: AtomicBool = AtomicBool::new(false);

pub fn check_profiler() -> Outcome {
    PROFILER_INITIALIZED
        .load(Relaxed)
        .then_some(())
        .ok_or(NOT_INITIALIZED)
}

pub fn permitted(device: u32) -> Outcome<u32> {
    match SETTINGS.sampling(device) {
        Sampling::Forbidden => Err(INSUFFICIENT_PRIVILEGES),
        Sampling::Unsupported => Err(NOT_SUPPORTED),
        _ => Ok(device),
    }
}
