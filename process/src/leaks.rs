//! LeakSanitizer would fail the program for memory that we, or CUPTI on our behalf, keep for good.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use crate::loader;

/// The sanitizer's switches for the calling thread.
pub(crate) struct LeakChecks {
    pub disable: extern "C" fn(),
    pub enable: extern "C" fn(),
}

pub(crate) static LEAK_CHECKS: OnceLock<LeakChecks> = OnceLock::new();

/// Called once, at load.
pub fn find_leak_checker() {
    // SAFETY: both functions take and return nothing.
    let find = |name: &CStr| unsafe {
        std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(loader::global(name))
    };
    if let Some(disable) = find(c"__lsan_disable")
        && let Some(enable) = find(c"__lsan_enable")
    {
        LEAK_CHECKS.get_or_init(|| LeakChecks { disable, enable });
    }
}
