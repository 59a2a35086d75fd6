//! A range that has begun, and the lock under which threads share those.

use std::sync::MutexGuard;
use std::time::Duration;

use gpuprof_process::{Guest, Lock};
use gpuprof_record::{NameId, RangeId, RangeSpan, ThreadId};

/// A holder that takes longer is stopped, or has been left in a signal handler.
const LOCK_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label {
    pub domain: Option<NameId>,
    pub name: NameId,
}

#[derive(Clone, Copy)]
pub struct OpenRange {
    pub label: Label,
    /// Within the ranges that were open when it began.
    pub range: RangeId,
    pub thread: ThreadId,
    pub began_ns: u64,
    /// The start of the part that is in no span yet.
    pub unsent_from_ns: u64,
    /// For a pushed range, its domain's key and its level there.
    pub place: (u64, u32),
}

impl OpenRange {
    /// The part up to `now_ns` that is in no span yet.
    #[inline]
    pub fn take_span(&mut self, now_ns: u64) -> RangeSpan {
        let start_ns = std::mem::replace(&mut self.unsent_from_ns, now_ns);
        RangeSpan {
            start_ns,
            duration_ns: now_ns.saturating_sub(start_ns),
            thread: self.thread,
            range: self.range,
        }
    }
}

/// A thread's pushed ranges, oldest first. Other threads only look.
pub type Pushed = Lock<Vec<OpenRange>>;

/// Goes aside only if it has to wait.
#[inline]
pub fn hold<T>(guest: Guest, lock: &Lock<T>) -> Option<MutexGuard<'_, T>> {
    match lock.try_lock() {
        None => guest.aside(|aside| lock.lock(aside, LOCK_WAIT)),
        held => held,
    }
}
