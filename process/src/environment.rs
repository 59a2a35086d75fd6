//! The environment, which the program's descendants inherit.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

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

/// An environment as C has it, read with no lock and no allocation.
#[derive(Clone, Copy)]
pub struct Block(*const *const c_char);

impl Block {
    pub fn own() -> Self {
        unsafe extern "C" {
            static mut environ: *const *const c_char;
        }
        // SAFETY: this reads it as `getenv` does.
        Self(unsafe { environ })
    }

    /// # Safety
    /// It is null, or a list of C strings that ends with a null and outlives the block.
    pub unsafe fn at(variables: *const *const c_char) -> Self {
        Self(variables)
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        let mut entry = self.0;
        // SAFETY: the list is read only up to its null.
        unsafe {
            while !entry.is_null() && !(*entry).is_null() {
                let text = CStr::from_ptr(*entry).to_bytes();
                if let Some([b'=', value @ ..]) = text.strip_prefix(name.as_bytes()) {
                    return Some(value);
                }
                entry = entry.add(1);
            }
        }
        None
    }
}
