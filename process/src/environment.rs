//! The environment, which the program's descendants inherit.

use std::ffi::{CString, c_char, c_int, c_void};

pub use gpuprof_record::job::from_environment as get;

use crate::loader::Next;

/// Only for the library's constructor, while no thread reads the environment.
///
/// Uses the C library's own `setenv`: bash defines another, which is not ready before its `main`.
pub fn set(name: &str, value: &str) {
    static SETENV: Next = Next::new(c"setenv");
    type Setenv = unsafe extern "C" fn(*const c_char, *const c_char, c_int) -> c_int;
    let (Ok(name), Ok(value)) = (CString::new(name), CString::new(value)) else {
        return;
    };
    // SAFETY: that is `setenv`'s prototype, and while constructors run no thread reads the environment.
    unsafe {
        if let Some(setenv) = std::mem::transmute::<*mut c_void, Option<Setenv>>(SETENV.get()) {
            setenv(name.as_ptr(), value.as_ptr(), 1);
        }
    }
}
