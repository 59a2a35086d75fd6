//! Keeps our failures, and our use of `errno`, away from the program.

use std::panic::{self, AssertUnwindSafe};

use gpuprof_record::Notice;

use crate::process;

/// Wraps the body of every C entry point. A panic gives `None`.
#[inline]
pub fn catch<T>(body: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: the pointer is this thread's `errno`, which lives as long as the thread.
    let (errno, saved) = unsafe {
        let errno = libc::__errno_location();
        (errno, *errno)
    };
    let result = panic::catch_unwind(AssertUnwindSafe(body)).ok();
    // SAFETY: as above.
    unsafe { *errno = saved };
    result
}

/// Sends panics to the profile instead of the program's stderr. The hook belongs to this library's
/// own copy of the standard library, so a Rust program keeps its own.
pub fn note_panics() {
    panic::set_hook(Box::new(|panic| {
        if let Some(process) = process::existing() {
            process.outbox.note(Notice::InternalError {
                what: panic.to_string().replace('\n', " "),
            });
        }
    }));
}
