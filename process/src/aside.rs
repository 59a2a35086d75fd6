//! Takes a thread off the program's stack, and out of reach of its handlers and of cancellation.

use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::sync::Mutex;
use std::time::Duration;

use corosensei::stack::DefaultStack;

use crate::clock;
use crate::signal_mask::Mask;

/// As large as a main thread's, since NVIDIA's compiler may run on it. Pages are touched on demand.
const STACK_BYTES: usize = 8 << 20;
const LONGEST_PAUSE: Duration = Duration::from_micros(500);
const PTHREAD_CANCEL_DISABLE: c_int = 1;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, before: *mut c_int) -> c_int;
}

/// Stacks kept for the next use. They are only ever tried, so one that is held across a `fork`
/// stops nobody.
static STACKS: [Mutex<Option<DefaultStack>>; 16] = [const { Mutex::new(None) }; 16];

thread_local! {
    static IS_ASIDE: Cell<bool> = const { Cell::new(false) };
}

/// Proof that the thread is on a large stack of ours, with cancellation and signals off.
#[derive(Clone, Copy)]
pub struct Aside(PhantomData<*const ()>);

impl Aside {
    /// Polls until `done`, and returns false if `limit` passes first. It takes no lock and does not
    /// allocate, so a signal handler may wait in it.
    pub fn wait_until(self, limit: Duration, mut done: impl FnMut() -> bool) -> bool {
        let limit_ns = u64::try_from(limit.as_nanos()).unwrap_or(u64::MAX);
        let deadline_ns = clock::now_ns().saturating_add(limit_ns);
        let mut pause = LONGEST_PAUSE / 16;
        while !done() {
            if clock::now_ns() >= deadline_ns {
                return false;
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        true
    }
}

/// For a thread of ours, which is aside all its life.
pub(crate) fn for_good() {
    IS_ASIDE.set(true);
}

#[inline]
pub(crate) fn step<T>(body: impl FnOnce(Aside) -> T) -> T {
    let (mut body, mut result) = (Some(body), None);
    switch(&mut || result = body.take().map(|body| body(Aside(PhantomData))));
    result.expect("the body has run")
}

#[cold]
#[inline(never)]
fn switch(body: &mut dyn FnMut()) {
    if IS_ASIDE.get() {
        return body();
    }
    let _shelter = Shelter::raise();
    let mut kept = STACKS.iter().find_map(|stack| stack.try_lock().ok());
    let mut spare = None;
    let stack = kept.as_deref_mut().unwrap_or(&mut spare);
    if stack.is_none() {
        *stack = DefaultStack::new(STACK_BYTES).ok();
    }
    match stack {
        Some(stack) => corosensei::on_stack(stack, body),
        // With no address space left, the program's stack is all there is.
        None => body(),
    }
}

/// What to put back.
struct Shelter {
    signals: Mask,
    cancellation: c_int,
}

impl Shelter {
    fn raise() -> Self {
        let mut cancellation = 0;
        // SAFETY: the output is valid for writing.
        unsafe { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mut cancellation) };
        let signals = Mask::ALL_BUT_FAULTS.block();
        IS_ASIDE.set(true);
        Self {
            signals,
            cancellation,
        }
    }
}

impl Drop for Shelter {
    fn drop(&mut self) {
        IS_ASIDE.set(false);
        // SAFETY: the state is the one that the thread had, and the output is valid for writing.
        unsafe { pthread_setcancelstate(self.cancellation, &mut self.cancellation) };
        self.signals.set();
    }
}
