//! LeakSanitizer would fail the program for memory that we, or CUPTI on our behalf, keep for good.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

/// The sanitizer's switches for the calling thread.
pub(crate) struct LeakChecks {
    pub disable: extern "C" fn(),
    pub enable: extern "C" fn(),
}

pub(crate) static LEAK_CHECKS: OnceLock<LeakChecks> = OnceLock::new();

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
