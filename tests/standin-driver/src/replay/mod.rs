//! Plays the recording that `STANDIN_TAPE` names, in place of a program.

mod calls;
mod events;
mod player;
mod record;
mod tape;

pub use record::TapedRecord;

use crate::cupti::pool::Pool;
use crate::process::{Harm, fail};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use tape::{SamplerSetup, Tape};

static TAPE: OnceLock<Tape> = OnceLock::new();
static SHIFT_NS: AtomicU64 = AtomicU64::new(0);
static SETUP: Mutex<Option<&SamplerSetup>> = Mutex::new(None);
/// Samples that the player has passed: those that a poll gave, and those that only disabling did.
static SAMPLES: Mutex<[Pool; 2]> = Mutex::new([Pool::EMPTY; 2]);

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

/// The whole of the player's `main`.
#[unsafe(no_mangle)]
pub extern "C" fn standin_play() -> i32 {
    let folder = PathBuf::from(std::env::var_os("STANDIN_TAPE").unwrap_or_default());
    let tape = Tape::read(&folder).unwrap_or_else(|why| {
        fail(
            Harm::BadSetUp,
            &format!("cannot replay {}: {why}", folder.display()),
        )
    });
    player::play(TAPE.get_or_init(|| tape));
    0
}
