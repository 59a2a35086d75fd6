//! The capture window, as host samples and ranges see it. It follows `--delay` and `--duration` by the
//! clock, with no thread to keep it, until it is first [`set`](Window::set).

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::options::{Capture, Options};

const OPEN: u64 = u64::MAX;
const BY_THE_CLOCK: u64 = u64::MAX - 1;

pub struct Window {
    timed_ns: Range<u64>,
    /// When it was closed, or one of the two constants.
    closed_ns: AtomicU64,
    is_on_request: bool,
}

impl Window {
    /// For a program that started at `start_ns`.
    pub fn new(options: &Options, start_ns: u64) -> Self {
        let after = |time_ns: u64, wait: Duration| {
            time_ns.saturating_add(wait.as_nanos().try_into().unwrap_or(u64::MAX))
        };
        let opens_ns = after(start_ns, options.delay.unwrap_or_default());
        Self {
            timed_ns: opens_ns..after(opens_ns, options.duration.unwrap_or(Duration::MAX)),
            is_on_request: options.capture == Capture::Request,
            closed_ns: AtomicU64::new(if options.capture == Capture::All {
                BY_THE_CLOCK
            } else {
                0
            }),
        }
    }

    /// The time that `--delay` and `--duration` allow.
    pub fn timed_ns(&self) -> Range<u64> {
        self.timed_ns.clone()
    }

    pub fn set(&self, open: bool, now_ns: u64) {
        if open {
            self.closed_ns.store(OPEN, Relaxed);
        } else {
            self.closed_ns.fetch_min(now_ns, Relaxed);
        }
    }

    #[inline]
    pub fn is_open(&self, now_ns: u64) -> bool {
        match self.closed_ns.load(Relaxed) {
            BY_THE_CLOCK => self.timed_ns.contains(&now_ns),
            closed_ns => closed_ns == OPEN,
        }
    }

    /// Whether it waits for `gpuprof capture`, which may go on for weeks.
    pub fn awaits_request(&self) -> bool {
        self.is_on_request && self.closed_ns.load(Relaxed) != OPEN
    }

    /// Whether it has been open at some time in a stretch that has only just ended.
    #[inline]
    pub fn was_open(&self, from_ns: u64, to_ns: u64) -> bool {
        match self.closed_ns.load(Relaxed) {
            BY_THE_CLOCK => from_ns < self.timed_ns.end && to_ns >= self.timed_ns.start,
            closed_ns => from_ns <= closed_ns,
        }
    }
}
