//! The functions that end a process without running its exit handlers.
//!
//! Each is a trampoline that saves the argument registers, lets the profile be flushed, and jumps
//! to the original. That serves the variadic ones too, which Rust cannot define.

use std::ffi::{CStr, c_void};

use gpuprof_process::loader::Next;
use gpuprof_process::trampoline;

use crate::{ending, guard};

macro_rules! interpose {
    ($($name:ident)*) => {
        $(#[allow(non_snake_case)]
        mod $name {
            use super::*;

            static ORIGINAL: Next = match CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
                Ok(name) => Next::new(name),
                Err(_) => unreachable!(),
            };

            extern "C" fn flush_and_find() -> *mut c_void {
                guard::catch(ending::before_abrupt_end);
                ORIGINAL.get()
            }

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                trampoline!(flush_and_find)
            }
        })*
    };
}

interpose!(_exit _Exit quick_exit execve execv execvp execvpe fexecve execl execlp execle);
