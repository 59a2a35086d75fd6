//! The functions that end a process without running its exit handlers.
//!
//! Each is a trampoline that saves the argument registers, lets the profile be flushed, and jumps
//! to the original. That serves the variadic ones too, which Rust cannot define.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::{ending, guard};

#[cfg(target_arch = "x86_64")]
macro_rules! trampoline {
    ($target:path) => {
        naked_asm!(
            // Seven pushes leave the stack aligned for the call.
            "push rdi; push rsi; push rdx; push rcx; push r8; push r9; push rax",
            "call {}",
            "mov r11, rax",
            "pop rax; pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi",
            "jmp r11",
            sym $target
        )
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! trampoline {
    ($target:path) => {
        naked_asm!(
            "stp x29, x30, [sp, #-80]!",
            "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]",
            "bl {}",
            "mov x16, x0",
            "ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]; ldp x6, x7, [sp, #64]",
            "ldp x29, x30, [sp], #80",
            "br x16",
            sym $target
        )
    };
}

pub(crate) use trampoline;

macro_rules! interpose {
    ($($name:ident)*) => {
        $(#[allow(non_snake_case)]
        mod $name {
            use super::*;

            static ORIGINAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

            pub fn original() -> *mut c_void {
                next_definition(&ORIGINAL, concat!(stringify!($name), "\0"))
            }

            extern "C" fn flush_and_find() -> *mut c_void {
                guard::catch(ending::before_abrupt_end);
                original()
            }

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                trampoline!(flush_and_find)
            }
        })*

        /// Done at load, because `dlsym` is not safe after `vfork` or in a signal handler.
        pub fn find_originals() {
            $($name::original();)*
        }
    };
}

interpose!(_exit _Exit quick_exit execve execv execvp execvpe fexecve execl execlp execle);

fn next_definition(slot: &AtomicPtr<c_void>, name_with_nul: &str) -> *mut c_void {
    if slot.load(Relaxed).is_null() {
        // SAFETY: the name ends in a NUL.
        slot.store(
            unsafe { libc::dlsym(libc::RTLD_NEXT, name_with_nul.as_ptr().cast()) },
            Relaxed,
        );
    }
    slot.load(Relaxed)
}
