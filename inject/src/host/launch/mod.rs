//! The stack of the thread that is making a driver call.
//!
//! A stack that the thread has had before costs no allocation, lock or system call.

mod lender;
mod trie;

use std::ops::Range;

use framehop::FrameAddress;
use gpuprof_record::StackId;
use rustc_hash::FxHashMap;

pub use lender::Lender;

use super::Host;
use super::compose::{Parts, Purpose, compose};
use super::memory::{Checked, Direct};
use super::python::OwnFrames;
use super::unwind::{self, Register, Registers, Walk};
use lender::Borrower;
use trie::{PathId, Trie};

const MAX_KNOWN: usize = 50_000;

#[derive(Default)]
pub struct Stacks {
    bounds: Option<Range<u64>>,
    /// The count of unloaded libraries for which `trie` and `known` hold.
    unloads: u64,
    trie: Trie,
    /// By native path, and by the digests of the thread's own and borrowed Python frames.
    known: FxHashMap<(PathId, u64, u64), StackId>,
    walk: Walk,
    python: OwnFrames,
    borrower: Borrower,
    /// For a coroutine's or a signal handler's stack, whose bounds are not known.
    checked: Option<Checked>,
}

impl Stacks {
    /// The stack if it is `wanted`, and the thread whose frames and ranges this call borrows.
    #[inline]
    pub fn capture(&mut self, host: &Host, wanted: bool) -> (Option<StackId>, Option<&Lender>) {
        let stack = if wanted {
            Some(self.stack_from_here(host))
        } else {
            self.borrower.update_if_borrowing(host);
            None
        };
        (stack, self.borrower.lender())
    }

    /// Never inlined, so that every walk starts at the same instruction.
    #[inline(never)]
    fn stack_from_here(&mut self, host: &Host) -> StackId {
        let (pc, sp, fp) = registers_here();
        let registers = Registers {
            pc: FrameAddress::from_instruction_pointer(pc),
            sp,
            // As a slot on the stack, the trie checks it just when a walk has depended on it.
            fp: Register::SavedAt(std::hint::black_box(&raw const fp) as u64),
            lr: Register::Unknown,
        };
        let stack = self.stack_at(host, &registers);
        std::hint::black_box(&fp);
        stack
    }

    #[inline]
    fn stack_at(&mut self, host: &Host, registers: &Registers) -> StackId {
        let bounds = self.bounds.get_or_insert_with(stack_bounds).clone();
        if !bounds.contains(&registers.sp) {
            return self.foreign_stack(host, registers);
        }
        let unloads = unwind::unloads();
        if unloads != self.unloads {
            self.forget(unloads);
        }
        let in_use = registers.sp..bounds.end;
        // SAFETY: the slots were read by a walk from this stack pointer, so they are in `in_use`.
        let read = |slot| unsafe { (slot as *const u64).read_volatile() };
        let path = match self.trie.find(registers.sp, read) {
            Ok(path) => Some(path),
            Err(fork) => {
                self.unwind(host, registers, in_use.clone());
                self.trie.insert(fork, &self.walk.reads)
            }
        };
        let (own, borrowed) = self.read_python(host);
        let key = path.map(|path| (path, own, borrowed));
        if let Some(&stack) = key.and_then(|key| self.known.get(&key)) {
            return stack;
        }
        self.unwind(host, registers, in_use);
        let stack = self.define(host);
        self.known.extend(key.map(|key| (key, stack)));
        if self.trie.is_full() || self.known.len() >= MAX_KNOWN {
            self.forget(unloads);
        }
        stack
    }

    /// Gives the digests of the thread's own Python frames and of those that it borrows.
    #[inline]
    fn read_python(&mut self, host: &Host) -> (u64, u64) {
        let Some(interpreter) = host.python.interpreter() else {
            return (0, 0);
        };
        let own = self.python.read(interpreter);
        self.borrower
            .update(host, interpreter, !self.python.is_empty());
        (
            own,
            self.borrower.lender().map_or(0, |lender| lender.digest),
        )
    }

    #[cold]
    fn unwind(&mut self, host: &Host, registers: &Registers, in_use: Range<u64>) {
        // SAFETY: a thread's stack is mapped from its stack pointer to its end.
        self.walk
            .run(&host.code, *registers, &mut unsafe { Direct::new(in_use) });
        host.python.look_for_interpreter(&self.walk.frames);
    }

    #[cold]
    fn foreign_stack(&mut self, host: &Host, registers: &Registers) -> StackId {
        let memory = self.checked.get_or_insert_with(Checked::new);
        memory.forget();
        self.walk.run(&host.code, *registers, memory);
        self.walk.complete = false;
        host.python.look_for_interpreter(&self.walk.frames);
        self.read_python(host);
        self.define(host)
    }

    #[cold]
    fn define(&mut self, host: &Host) -> StackId {
        let parts = Parts {
            native: &self.walk.frames,
            python: &self.python.resolve(&host.python),
            borrowed: self.borrower.lender().map_or(&[], |lender| &lender.frames),
            complete: self.walk.complete,
        };
        host.definitions.stack(compose(parts, Purpose::Launch))
    }

    #[cold]
    fn forget(&mut self, unloads: u64) {
        self.unloads = unloads;
        self.trie = Trie::default();
        self.known.clear();
    }
}

/// The program counter, stack pointer and frame pointer.
#[inline(always)]
fn registers_here() -> (u64, u64, u64) {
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
#[cold]
fn stack_bounds() -> Range<u64> {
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
