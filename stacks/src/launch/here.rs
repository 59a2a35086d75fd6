//! The calling thread's registers and stack.

use std::ops::Range;

/// The program counter, stack pointer and frame pointer.
#[inline(always)]
pub fn registers() -> (u64, u64, u64) {
    let (pc, sp, fp);
    // SAFETY: it only copies registers. The outputs are named so that none is the frame pointer.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!(
            "lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp",
            out("rax") pc, out("rcx") sp, out("rdx") fp,
            options(nomem, preserves_flags),
        );
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!(
            "adr x0, .", "mov x1, sp", "mov x2, x29",
            out("x0") pc, out("x1") sp, out("x2") fp,
            options(nomem, preserves_flags),
        );
    }
    (pc, sp, fp)
}

/// Empty when the C library cannot tell.
pub fn stack_bounds() -> Range<u64> {
    /// With `ulimit -s unlimited` the main stack is said to reach down to the heap, which may grow into it.
    const MAX_BYTES: u64 = 1 << 30;
    let (mut start, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after the first call has filled them in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstack(&attributes, &mut start, &mut bytes);
            libc::pthread_attr_destroy(&mut attributes);
        }
    }
    let end = (start as u64 + bytes as u64) & !7;
    (start as u64).max(end.saturating_sub(MAX_BYTES))..end
}
