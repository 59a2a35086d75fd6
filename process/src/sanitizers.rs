//! Keeps sanitizers from failing the program for what we do.
//!
//! LeakSanitizer would count the memory that we, or CUPTI on our behalf, keep for good.
//! ThreadSanitizer sees our calls of `malloc` and `memcpy`, but not the atomics that order them.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::OnceLock;

use crate::loader;

/// Takes a place in the source, or nothing.
type Switch = extern "C" fn(*const c_char, c_int);

/// Those of the sanitizer that the program has. No program has both.
const SWITCHES: [[&CStr; 2]; 2] = [
    [c"__lsan_disable", c"__lsan_enable"],
    // Despite the name, these cover writes too.
    [c"AnnotateIgnoreReadsBegin", c"AnnotateIgnoreReadsEnd"],
];

static FOUND: OnceLock<[Switch; 2]> = OnceLock::new();

/// Called once, at load.
pub fn find_sanitizer() {
    // SAFETY: each of the functions can be called with that prototype.
    let find =
        |name| unsafe { std::mem::transmute::<*mut c_void, Option<Switch>>(loader::global(name)) };
    if let Some(found) = SWITCHES
        .iter()
        .find_map(|[off, on]| Some([find(off)?, find(on)?]))
    {
        FOUND.get_or_init(|| found);
    }
}

/// Runs `body` with the checks off for this thread.
#[inline]
pub(crate) fn unchecked<T>(body: impl FnOnce() -> T) -> T {
    let found = FOUND.get();
    found.inspect(|[off, _]| off(c"gpuprof".as_ptr(), 0));
    let result = body();
    found.inspect(|[_, on]| on(c"gpuprof".as_ptr(), 0));
    result
}
