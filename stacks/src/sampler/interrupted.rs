//! The registers that the kernel saves for a signal's handler.

use std::mem::offset_of;

use framehop::FrameAddress;

use crate::memory::Memory;
use crate::unwind::{Register, Registers};

/// Where a `ucontext_t` has the program counter, and the stack pointer, frame pointer and link register.
#[cfg(target_arch = "x86_64")]
const PLACES: ([usize; 3], Option<usize>) = {
    const fn at(register: libc::c_int) -> usize {
        offset_of!(libc::ucontext_t, uc_mcontext.gregs) + 8 * register as usize
    }
    (
        [at(libc::REG_RIP), at(libc::REG_RSP), at(libc::REG_RBP)],
        None,
    )
};
#[cfg(target_arch = "aarch64")]
const PLACES: ([usize; 3], Option<usize>) = {
    let general = offset_of!(libc::ucontext_t, uc_mcontext.regs);
    let pc = offset_of!(libc::ucontext_t, uc_mcontext.pc);
    let sp = offset_of!(libc::ucontext_t, uc_mcontext.sp);
    ([pc, sp, general + 8 * 29], Some(general + 8 * 30))
};

pub fn registers(context: u64, memory: &mut impl Memory) -> Option<Registers> {
    let mut word = |place: usize| memory.word(context.wrapping_add(place as u64));
    let [pc, sp, fp] = PLACES.0.map(&mut word);
    Some(Registers {
        pc: FrameAddress::from_instruction_pointer(pc?),
        sp: sp?,
        fp: Register::Value(fp?),
        lr: (PLACES.1.and_then(word)).map_or(Register::Unknown, Register::Value),
    })
}
