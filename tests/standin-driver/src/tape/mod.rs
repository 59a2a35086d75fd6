//! The recording that is being played, if any, and how far it has come.

mod events;
mod record;
pub mod steps;

pub use record::TapedRecord;

use crate::sampler::pool::Pool;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use steps::{SamplerSetup, Tape};

pub static TAPE: OnceLock<Tape> = OnceLock::new();
pub static SHIFT_NS: AtomicU64 = AtomicU64::new(0);
pub static SETUP: Mutex<Option<&SamplerSetup>> = Mutex::new(None);
/// Samples that the player has passed: those that a poll gave, and those that only disabling did.
pub static SAMPLES: Mutex<[Pool; 2]> = Mutex::new([Pool::EMPTY; 2]);

pub fn tape() -> Option<&'static Tape> {
    TAPE.get()
}

pub fn sampler_setup() -> Option<&'static SamplerSetup> {
    *SETUP.lock().unwrap()
}

/// A time of the tape on today's clock. Zero means "no time", and stays.
pub fn shifted(time_ns: u64) -> u64 {
    if time_ns == 0 {
        0
    } else {
        time_ns.wrapping_add(SHIFT_NS.load(Relaxed))
    }
}

/// No more is kept back for the disable than its buffer, of `capacity` PCs, can take.
pub fn take_samples(capacity: usize, disabling: bool) -> Pool {
    let [polled, held] = &mut *SAMPLES.lock().unwrap();
    let mut taken = std::mem::take(polled);
    if disabling {
        taken.absorb(std::mem::take(held));
    } else {
        let excess = held.pcs.len().saturating_sub(capacity);
        taken.pcs.extend(held.pcs.drain(..excess));
    }
    taken
}
