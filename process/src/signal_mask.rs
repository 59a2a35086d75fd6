//! A thread's signal mask, set by system call: sanitizers wrap the C library's function in large frames.

use std::ffi::c_int;

#[derive(Clone, Copy)]
pub(crate) struct Mask(u64);

impl Mask {
    pub const NONE: Self = Self(0);
    /// All but the two with which the C library cancels threads and changes their user.
    pub const ALL: Self = Self(u64::MAX).without(32).without(33);
    /// A fault that is blocked kills the process without running the program's handler.
    pub const ALL_BUT_FAULTS: Self = Self::ALL
        .without(libc::SIGSEGV)
        .without(libc::SIGBUS)
        .without(libc::SIGILL)
        .without(libc::SIGFPE)
        .without(libc::SIGTRAP)
        .without(libc::SIGSYS);

    pub const fn without(self, signal: c_int) -> Self {
        Self(self.0 & !(1 << (signal - 1)))
    }

    /// Blocks these as well, and returns the mask as it was.
    pub fn block(self) -> Self {
        self.apply(libc::SIG_BLOCK)
    }

    pub fn set(self) {
        self.apply(libc::SIG_SETMASK);
    }

    fn apply(self, how: c_int) -> Self {
        let mut before = 0u64;
        // SAFETY: both sets have the size that is passed, and only this thread's mask changes.
        unsafe {
            libc::syscall(
                libc::SYS_rt_sigprocmask,
                how,
                &raw const self.0,
                &raw mut before,
                size_of::<u64>(),
            )
        };
        Self(before)
    }
}
