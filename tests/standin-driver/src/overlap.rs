//! The watch for a driver call that overlaps the stopping of a sampler.

use crate::caller::CURRENT;
use crate::gpu::gpu;
use crate::process::{Harm, fail};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

pub static ACTIVE_CALLS: AtomicU32 = AtomicU32::new(0);
pub static SAMPLERS_STOPPING: AtomicU32 = AtomicU32::new(0);

/// Runs `stop`, failing the test wherever stopping the real sampler would harm the program.
pub fn while_stopping_sampler<T>(stop: impl FnOnce() -> T) -> T {
    SAMPLERS_STOPPING.fetch_add(1, SeqCst);
    if ACTIVE_CALLS.load(SeqCst) > CURRENT.get().active_calls {
        fail(
            Harm::Hang,
            "the PC sampler was stopped while another thread was inside a driver call",
        );
    }
    if gpu().open_captures != 0 {
        fail(
            Harm::RuinedCapture,
            "the PC sampler was stopped during a stream capture",
        );
    }
    let result = stop();
    SAMPLERS_STOPPING.fetch_sub(1, SeqCst);
    result
}
