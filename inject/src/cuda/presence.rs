//! Which threads are using CUDA right now.
//!
//! Stopping the PC sampler while another thread uses the GPU hangs the program. So every watched
//! call marks its thread, and whoever stops a sampler first raises a hold and then looks at the
//! marks. Both sides write before they read, so at least one of them sees the other.

use std::sync::atomic::{
    AtomicBool, AtomicU8, AtomicU64, AtomicUsize,
    Ordering::{Relaxed, Release, SeqCst},
};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_utils::CachePadded;

use crate::clock;

/// Longer than stopping and restarting a sampler has ever taken.
const HOLD_LIMIT: Duration = Duration::from_secs(10);
/// A thread that has made no call for this long is taken to have finished with the GPU.
const SILENCE_NS: u64 = 40_000_000;
const SILENCE_LIMIT: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Inside {
    Nothing,
    /// A call that does not use the GPU. Its exit goes unseen if its callback is turned off meanwhile.
    MinorCall,
    Call,
    /// Loading or unloading code.
    Load,
}

#[derive(Default)]
pub struct Mark {
    inside: AtomicU8,
    left_ns: AtomicU64,
}

impl Mark {
    #[inline]
    pub fn leave(&self, now_ns: u64) {
        self.left_ns.store(now_ns, Relaxed);
        self.inside.store(Inside::Nothing as u8, Release);
    }

    pub fn is_using_gpu(&self) -> bool {
        self.inside.load(SeqCst) >= Inside::Call as u8
    }
}

pub type SharedMark = Arc<CachePadded<Mark>>;

#[derive(Default)]
pub struct Registry {
    hold: AtomicBool,
    threads_seen: AtomicUsize,
    marks: Mutex<Vec<SharedMark>>,
}

impl Registry {
    /// Returns the thread's mark, and how many threads came before it.
    pub fn join(&self) -> (SharedMark, usize) {
        let mark = SharedMark::default();
        let mut marks = self.marks();
        // A thread that has ended has dropped its reference.
        marks.retain(|mark| Arc::strong_count(mark) > 1);
        marks.push(mark.clone());
        (mark, self.threads_seen.fetch_add(1, SeqCst))
    }

    fn marks(&self) -> MutexGuard<'_, Vec<SharedMark>> {
        self.marks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn enter(&self, mark: &Mark, call: Inside) {
        mark.inside.store(call as u8, SeqCst);
        if self.hold.load(SeqCst) {
            self.wait_out_hold(mark, call);
        }
    }

    #[cold]
    fn wait_out_hold(&self, mark: &Mark, call: Inside) {
        clock::wait_until(HOLD_LIMIT, || {
            mark.inside.store(call as u8, SeqCst);
            let held = self.hold.load(SeqCst);
            if held {
                mark.inside.store(Inside::Nothing as u8, SeqCst);
            }
            !held
        });
        mark.inside.store(call as u8, SeqCst);
    }

    pub fn only_one_thread_seen(&self) -> bool {
        self.threads_seen.load(SeqCst) <= 1
    }

    pub fn any_loading(&self) -> bool {
        self.marks()
            .iter()
            .any(|mark| mark.inside.load(Relaxed) == Inside::Load as u8)
    }

    /// Runs `action` if `safe` holds, with every other thread kept out of CUDA meanwhile. Callers
    /// take turns by the samplers' lock.
    pub fn holding_others(&self, safe: impl FnOnce() -> bool, action: impl FnOnce()) -> bool {
        struct Release<'a>(&'a AtomicBool);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                self.0.store(false, SeqCst);
            }
        }
        self.hold.store(true, SeqCst);
        let _release = Release(&self.hold);
        safe().then(action).is_some()
    }

    /// Whether every thread but the one with this mark has stopped calling CUDA.
    pub fn others_are_quiet(&self, own: Option<&SharedMark>) -> bool {
        let now_ns = clock::now_ns();
        let is_other = |mark: &&SharedMark| {
            Arc::strong_count(mark) > 1 && own.is_none_or(|own| !Arc::ptr_eq(mark, own))
        };
        self.marks()
            .iter()
            .filter(is_other)
            .all(|mark| !mark.is_using_gpu() && mark.left_ns.load(Relaxed) + SILENCE_NS <= now_ns)
    }

    pub fn wait_for_quiet(&self, own: Option<&SharedMark>) -> bool {
        clock::wait_until(SILENCE_LIMIT, || self.others_are_quiet(own))
    }
}
