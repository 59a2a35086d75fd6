//! Keeps our failures, and our use of `errno`, away from the program.

use std::ffi::{CStr, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use gpuprof_record::Notice;

use crate::process;

/// LeakSanitizer's switches for the calling thread. It would fail the program for memory that we,
/// or CUPTI on our behalf, keep for good.
struct LeakChecks {
    disable: extern "C" fn(),
    enable: extern "C" fn(),
}

static LEAK_CHECKS: OnceLock<LeakChecks> = OnceLock::new();

/// Called once, at load.
pub fn find_leak_checker() {
    // SAFETY: the names are C strings, and both functions take and return nothing.
    let find = |name: &CStr| unsafe {
        std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(libc::dlsym(
            libc::RTLD_DEFAULT,
            name.as_ptr(),
        ))
    };
    if let Some(disable) = find(c"__lsan_disable")
        && let Some(enable) = find(c"__lsan_enable")
    {
        LEAK_CHECKS.get_or_init(|| LeakChecks { disable, enable });
    }
    // SAFETY: this only clears the error of a failed lookup, which the program must not find.
    unsafe { libc::dlerror() };
}

/// Wraps the body of every C entry point. A panic gives `None`.
#[inline]
pub fn catch<T>(body: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: the pointer is this thread's `errno`, which lives as long as the thread.
    let (errno, saved) = unsafe {
        let errno = libc::__errno_location();
        (errno, *errno)
    };
    let leak_checks = LEAK_CHECKS.get();
    leak_checks.inspect(|checks| (checks.disable)());
    let result = panic::catch_unwind(AssertUnwindSafe(body)).ok();
    leak_checks.inspect(|checks| (checks.enable)());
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
