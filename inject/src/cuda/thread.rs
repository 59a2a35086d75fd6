//! What we keep for each of the program's threads that calls CUDA.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::sync::OnceLock;

use crossbeam_queue::ArrayQueue;
use gpuprof_forcing::driver::Pending;
use gpuprof_process::{Aside, Guest};
use gpuprof_record::{CubinCrc, ThreadId};

use super::calls::OpenCall;
use super::{Cuda, handles};
use crate::events::CallEvent;
use crate::threads;

pub struct Thread {
    pub id: ThreadId,
    pub caller: gpuprof_sampler::Caller,
    pub counter: gpuprof_writer::Counter,
    pub lane: &'static ArrayQueue<CallEvent>,
    /// The watched call that the thread is in.
    pub call: Cell<Option<OpenCall>>,
    /// The modules loaded during that call: how many, and the last.
    pub loaded: Cell<(u32, CubinCrc)>,
    pub forced: RefCell<Option<Pending>>,
    pub builds: RefCell<handles::Cache>,
    /// A pseudo-random number that changes with each recorded call.
    pub dice: Cell<u32>,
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

/// This thread runs the exit handlers.
pub fn mark_exiting_thread() {
    EXITING.set(true);
}

/// This thread waits while the process ends, and makes no CUDA call meanwhile.
pub fn mark_ending_thread() {
    existing().inspect(|thread| thread.caller.is_ending_process());
}

pub fn is_exiting_thread() -> bool {
    EXITING.get()
}

/// The reference must not leave the current callback.
#[inline]
pub fn existing<'a>() -> Option<&'a Thread> {
    // SAFETY: the pointer is null or a box that is freed only as this thread ends, outside any callback.
    unsafe { CURRENT.get().as_ref() }
}

#[inline]
pub fn current(guest: Guest, cuda: &Cuda) -> &Thread {
    existing().unwrap_or_else(|| guest.aside(|aside| create(aside, cuda)))
}

#[cold]
fn create(aside: Aside, cuda: &Cuda) -> &Thread {
    let index = cuda
        .threads_seen
        .fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    let id = threads::current_id();
    let thread = Box::into_raw(Box::new(Thread {
        id,
        caller: cuda.samplers.join(aside),
        counter: cuda.session.inbox.counts.counter(),
        lane: cuda.session.queues.lane(index),
        call: Cell::default(),
        loaded: Cell::default(),
        forced: RefCell::default(),
        builds: RefCell::default(),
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
        drop(unsafe { Box::from_raw(thread.cast::<Thread>()) });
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
