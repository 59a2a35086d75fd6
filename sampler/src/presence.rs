//! Which threads are using CUDA right now.
//!
//! Stopping the PC sampler while another thread uses the GPU hangs the program. So every watched
//! call marks its thread, and whoever stops a sampler first raises a hold and then looks at the
//! marks. Both sides write before they read, so at least one of them sees the other.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{
    AtomicU8, AtomicU64, AtomicUsize,
    Ordering::{Relaxed, Release, SeqCst},
};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam_utils::CachePadded;
use cupti_sys::Context;
use gpuprof_process::{Aside, Guest, clock};

/// Longer than stopping and restarting a sampler has ever taken.
pub const HOLD_LIMIT: Duration = Duration::from_secs(10);
/// A thread that has made no call for this long is taken to have finished with the GPU.
const SILENCE_NS: u64 = 40_000_000;
const OUTSIDE: u8 = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Call {
    /// One that is watched only under `Needs::Everything`. Its exit goes unseen if that ends meanwhile.
    Minor = 1,
    Gpu,
    /// Loading or unloading code.
    Load,
}

#[derive(Default)]
struct Mark {
    inside: AtomicU8,
    /// When the thread last entered or left a call.
    seen_ns: AtomicU64,
}

/// One of the program's threads.
pub struct Caller {
    mark: Arc<CachePadded<Mark>>,
    /// The contexts in which it may launch without a turn, and the generation for which that holds.
    pub(crate) settled: RefCell<(u64, Vec<Context>)>,
    /// The context that its call is destroying.
    pub(crate) destroying: Cell<Option<Context>>,
}

impl Caller {
    #[inline]
    pub fn is_using_gpu(&self) -> bool {
        self.mark.inside.load(Relaxed) >= Call::Gpu as u8
    }

    /// The thread waits for an ending and makes no call meanwhile, so its silence is not awaited.
    pub fn is_ending_process(&self) {
        if self.mark.inside.load(Relaxed) == OUTSIDE {
            self.mark.seen_ns.store(0, SeqCst);
        }
    }

    #[inline]
    pub(crate) fn leave(&self, now_ns: u64) {
        self.mark.seen_ns.store(now_ns, Relaxed);
        self.mark.inside.store(OUTSIDE, Release);
    }
}

pub struct Presence {
    /// 0 while there is no hold.
    hold_until_ns: AtomicU64,
    /// Since when minor calls have been watched; the end of time while they are not.
    minor_watched_ns: AtomicU64,
    threads_seen: AtomicUsize,
    /// Held only to add or look, and only aside.
    marks: Mutex<Vec<Arc<CachePadded<Mark>>>>,
}

impl Presence {
    pub fn new() -> Self {
        Self {
            hold_until_ns: AtomicU64::new(0),
            minor_watched_ns: AtomicU64::new(u64::MAX),
            threads_seen: AtomicUsize::new(0),
            marks: Mutex::default(),
        }
    }

    /// Also returns whether it is the first.
    pub fn join(&self, aside: Aside) -> (Caller, bool) {
        let caller = Caller {
            mark: Arc::default(),
            settled: RefCell::default(),
            destroying: Cell::new(None),
        };
        let mut marks = self.marks(aside);
        // A thread that has ended has dropped its reference.
        marks.retain(|mark| Arc::strong_count(mark) > 1);
        marks.push(caller.mark.clone());
        (caller, self.threads_seen.fetch_add(1, SeqCst) == 0)
    }

    fn marks(&self, _: Aside) -> MutexGuard<'_, Vec<Arc<CachePadded<Mark>>>> {
        self.marks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn enter(&self, guest: Guest, caller: &Caller, call: Call, now_ns: u64) {
        caller.mark.seen_ns.store(now_ns, Relaxed);
        caller.mark.inside.store(call as u8, SeqCst);
        if self.hold_until_ns.load(SeqCst) > now_ns {
            self.wait_out_hold(guest);
        }
    }

    #[cold]
    fn wait_out_hold(&self, guest: Guest) {
        let is_over = || self.hold_until_ns.load(SeqCst) <= clock::now_ns();
        guest.aside(|aside| aside.wait_until(HOLD_LIMIT, is_over));
    }

    pub fn hold(&self) {
        let until_ns = clock::now_ns() + HOLD_LIMIT.as_nanos() as u64;
        self.hold_until_ns.store(until_ns, SeqCst);
    }

    pub fn release(&self) {
        self.hold_until_ns.store(0, SeqCst);
    }

    pub fn watch_minor_calls(&self, on: bool) {
        if on {
            self.minor_watched_ns.fetch_min(clock::now_ns(), SeqCst);
        } else {
            self.minor_watched_ns.store(u64::MAX, SeqCst);
        }
    }

    pub fn any_loading(&self, aside: Aside) -> bool {
        (self.marks(aside).iter()).any(|mark| mark.inside.load(Relaxed) == Call::Load as u8)
    }

    /// Whether every thread but `own` has stopped calling CUDA. One that is held has not.
    pub fn others_are_quiet(&self, aside: Aside, own: Option<&Caller>) -> bool {
        let (now_ns, minor_watched_ns) = (clock::now_ns(), self.minor_watched_ns.load(SeqCst));
        self.marks(aside).iter().all(|mark| {
            let (inside, seen_ns) = (mark.inside.load(SeqCst), mark.seen_ns.load(SeqCst));
            let is_outside =
                inside == OUTSIDE || inside == Call::Minor as u8 && seen_ns < minor_watched_ns;
            is_outside && seen_ns + SILENCE_NS <= now_ns
                || Arc::strong_count(mark) == 1
                || own.is_some_and(|own| Arc::ptr_eq(mark, &own.mark))
        })
    }
}
