//! Whether the capture window is open, and if not, since when.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::clock;

const OPEN: u64 = u64::MAX;

pub struct Window {
    closed_ns: AtomicU64,
}

impl Window {
    pub fn new(open: bool) -> Self {
        Self {
            closed_ns: AtomicU64::new(if open { OPEN } else { 0 }),
        }
    }

    pub fn set(&self, open: bool) {
        if open {
            self.closed_ns.store(OPEN, Relaxed);
        } else {
            self.closed_ns.fetch_min(clock::now_ns(), Relaxed);
        }
    }

    pub fn is_open(&self) -> bool {
        self.closed_ns.load(Relaxed) == OPEN
    }

    /// Whether the window has been open at some time since `time_ns`.
    pub fn was_open_since(&self, time_ns: u64) -> bool {
        time_ns <= self.closed_ns.load(Relaxed)
    }
}
