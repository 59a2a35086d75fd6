//! What the calling thread is in: a context, a driver call, a callback.

use crate::handles::Handle;
use std::cell::Cell;

#[derive(Clone, Copy)]
pub struct Current {
    pub correlation: u32,
    pub per_thread_stream: bool,
    pub entered_ns: u64,
    /// How many of `ACTIVE_CALLS` are this thread's.
    pub active_calls: u32,
}

// No destructors here: programs call CUDA from static destructors too.
thread_local! {
    pub static CONTEXT: Cell<Handle> = const { Cell::new(Handle::NULL) };
    pub static IN_CALLBACK: Cell<bool> = const { Cell::new(false) };
    pub static CURRENT: Cell<Current> =
        const { Cell::new(Current { correlation: 0, per_thread_stream: false, entered_ns: 0, active_calls: 0 }) };
}

pub fn context() -> Handle {
    CONTEXT.get()
}

pub fn in_callback() -> bool {
    IN_CALLBACK.get()
}

pub fn correlation() -> u32 {
    CURRENT.get().correlation
}

pub fn uses_per_thread_stream() -> bool {
    CURRENT.get().per_thread_stream
}

/// Known only where the settings ask for early timestamps.
pub fn entered_ns() -> u64 {
    CURRENT.get().entered_ns
}
