//! What we keep for each of the program's threads that calls CUDA.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::OnceLock;

use gpuprof_forcing::driver::Pending;
use gpuprof_process::{Aside, guest, threads};
use gpuprof_record::{CallKind, CubinCrc, RangeId, StackId, ThreadId};
use gpuprof_sampler::Caller;
use gpuprof_status::{Ration, Status};
use gpuprof_writer::events::Lane;
use gpuprof_writer::{Counter, Inbox};

use super::handles;

#[derive(Clone, Copy)]
pub struct OpenCall {
    pub id: u32,
    pub start_ns: u64,
    /// A launch becomes [`CallKind::GraphBuild`] when it turns out to be captured.
    pub kind: Option<CallKind>,
    pub in_window: bool,
    pub stack: Option<StackId>,
    pub range: Option<RangeId>,
}

/// The graph nodes that one call has made.
#[derive(Clone, Copy, Default)]
pub struct Nodes {
    pub all: u32,
    pub kernels: u32,
    /// Some hold graphs of their own, so the kernels that will run cannot be counted.
    pub nested: bool,
}

pub struct Thread {
    pub id: ThreadId,
    pub caller: Caller,
    pub counter: Counter,
    pub lane: &'static Lane,
    pub shown: gpuprof_status::Caller,
    pub ration: RefCell<Ration>,
    /// When it entered a call that is seen only in passing, or 0.
    pub passing_ns: Cell<u64>,
    /// The watched call that the thread is in.
    pub call: Cell<Option<OpenCall>>,
    /// The modules loaded during that call: how many, and the last.
    pub loaded: Cell<(u32, CubinCrc)>,
    pub nodes: Cell<Nodes>,
    /// Set while the thread is in a call that line forcing was told of.
    pub forced: RefCell<Option<Option<Pending>>>,
    /// A recapture makes no nodes, so nothing else shows that its launches do not run.
    pub is_recapturing: Cell<bool>,
    pub targets: RefCell<handles::Cache>,
    /// A pseudo-random number that changes with each recorded call.
    pub dice: Cell<u32>,
}

impl Thread {
    /// The module that was loaded during the current call, if exactly one was.
    #[inline]
    pub fn only_module_loaded(&self) -> Option<CubinCrc> {
        let (count, last) = self.loaded.get();
        (count == 1).then_some(last)
    }
}

// These have no destructors, so they still work in the static destructors of the main thread.
thread_local! {
    static CURRENT: Cell<*const Thread> = const { Cell::new(std::ptr::null()) };
    /// Driver calls made now are our own, not the program's.
    static IGNORED: Cell<bool> = const { Cell::new(false) };
    static EXITING: Cell<bool> = const { Cell::new(false) };
}

pub fn ignore_this_thread() {
    IGNORED.set(true);
}

/// Runs `body` unless this thread is inside it already, or is one of ours.
#[inline]
pub fn unless_nested(body: impl FnOnce()) {
    if !IGNORED.get() {
        ignoring_calls(body);
    }
}

#[inline]
pub fn ignoring_calls<T>(body: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            IGNORED.set(self.0);
        }
    }
    let _restore = Restore(IGNORED.replace(true));
    body()
}

pub fn set_exiting(exiting: bool) {
    EXITING.set(exiting);
}

/// Whether this thread runs the exit handlers.
pub fn is_exiting() -> bool {
    EXITING.get()
}

/// The reference must not leave the current callback.
#[inline]
pub fn existing<'a>() -> Option<&'a Thread> {
    // SAFETY: the pointer is null or a box that is freed only as this thread ends, outside any callback.
    unsafe { CURRENT.get().as_ref() }
}

/// `earlier` is how many threads came before it.
pub fn create<'a>(
    aside: Aside,
    caller: Caller,
    (inbox, status): (&'static Inbox, &Status),
    earlier: usize,
) -> &'a Thread {
    let id = threads::current_id();
    let thread = Box::into_raw(Box::new(Thread {
        id,
        caller,
        counter: inbox.counts.counter(),
        lane: inbox.queues.lane(earlier),
        shown: status.join(aside, id),
        ration: RefCell::default(),
        passing_ns: Cell::default(),
        call: Cell::default(),
        loaded: Cell::default(),
        nodes: Cell::default(),
        forced: RefCell::default(),
        is_recapturing: Cell::default(),
        targets: RefCell::default(),
        dice: Cell::new(id.0),
    }));
    CURRENT.set(thread);
    free_at_thread_end(thread);
    // SAFETY: just allocated, and freed only as this thread ends.
    unsafe { &*thread }
}

fn free_at_thread_end(thread: *mut Thread) {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    unsafe extern "C" fn free(thread: *mut c_void) {
        CURRENT.set(std::ptr::null());
        // SAFETY: the key holds this thread's box, which nothing points to any more.
        guest::enter_aside(|_| drop(unsafe { Box::from_raw(thread.cast::<Thread>()) }));
    }
    let create_key = || {
        let mut key = 0;
        // SAFETY: `key` is valid for writing, and the destructor suits the values that the key gets.
        let status = unsafe { libc::pthread_key_create(&mut key, Some(free)) };
        (status == 0).then_some(key)
    };
    if let Some(key) = *KEY.get_or_init(create_key) {
        // SAFETY: the key is live.
        unsafe { libc::pthread_setspecific(key, thread.cast()) };
    }
}
