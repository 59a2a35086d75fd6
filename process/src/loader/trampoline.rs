//! The body of an interposed function.
//!
//! It saves the argument registers, calls a function that returns the original, and jumps there. So
//! the original sees the program's own return address, and variadic functions, which Rust cannot
//! define, are served too.

/// The whole body of a naked function. The target gets the function's own arguments.
#[cfg(target_arch = "x86_64")]
#[macro_export]
macro_rules! trampoline {
    ($target:path) => {
        ::std::arch::naked_asm!(
            ".cfi_startproc",
            // Seven pushes leave the stack aligned for the call.
            "push rdi; push rsi; push rdx; push rcx; push r8; push r9; push rax",
            ".cfi_adjust_cfa_offset 56",
            "call {}",
            "mov r11, rax",
            "pop rax; pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi",
            ".cfi_adjust_cfa_offset -56",
            "jmp r11",
            ".cfi_endproc",
            sym $target
        )
    };
}

/// The whole body of a naked function. The target gets the function's own arguments.
#[cfg(target_arch = "aarch64")]
#[macro_export]
macro_rules! trampoline {
    ($target:path) => {
        ::std::arch::naked_asm!(
            ".cfi_startproc",
            "stp x29, x30, [sp, #-80]!",
            ".cfi_def_cfa_offset 80; .cfi_offset x29, -80; .cfi_offset x30, -72",
            "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]",
            "bl {}",
            "mov x16, x0",
            "ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]; ldp x6, x7, [sp, #64]",
            "ldp x29, x30, [sp], #80",
            ".cfi_def_cfa_offset 0; .cfi_restore x29; .cfi_restore x30",
            "br x16",
            ".cfi_endproc",
            sym $target
        )
    };
}
