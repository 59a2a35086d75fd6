//! One thread's stacks. One that it has had before costs no allocation, lock or system call; any other
//! is unwound aside, from registers that were taken on the program's stack.

use std::ops::Range;

use framehop::FrameAddress;
use gpuprof_process::{Aside, Guest, threads};
use gpuprof_record::{StackId, ThreadId};
use rustc_hash::FxHashMap;

use super::here;
use super::lender::Borrower;
use super::trie::Trie;
use crate::compose::{Parts, Purpose, compose};
use crate::memory::{Checked, Direct, Memory};
use crate::program::Program;
use crate::python::OwnFrames;
use crate::threads::Thread;
use crate::unwind::{Lookup, Register, Registers, Walk};

const MAX_KNOWN: usize = 50_000;
const NO_EPOCH: u64 = u64::MAX;

/// One native stack.
#[derive(Clone, Copy)]
struct Path {
    serial: u32,
    /// Its id, if it was first seen with no Python frames.
    alone: Option<StackId>,
    /// Whether the interpreter is among its frames, or may be among those that are missing. If it
    /// is, it cannot be unloaded while it is asked for the thread's frames.
    is_in_python: bool,
}

/// The digests of a thread's own Python frames, and of those that it borrows.
type Digests = (u64, u64);

pub struct ThreadStacks {
    thread: Thread,
    bounds: Range<u64>,
    /// The code map's epoch for which all below holds.
    epoch: u64,
    trie: Trie<Path>,
    paths: u32,
    known: FxHashMap<(u32, Digests), StackId>,
    python: Option<OwnFrames>,
    borrower: Borrower,
    walk: Walk,
    /// For a coroutine's or a signal handler's stack, whose bounds are not known.
    checked: Option<Checked>,
}

impl ThreadStacks {
    /// For the calling thread alone.
    pub fn new(_: Aside, program: &Program) -> Self {
        assert!(program.target.is_own());
        let thread = Thread {
            id: threads::current_id(),
            // SAFETY: it has no preconditions.
            pthread: unsafe { libc::pthread_self() },
            calls_cuda: false,
        };
        program.threads.update(thread);
        Self {
            thread,
            bounds: 0..0,
            epoch: NO_EPOCH,
            trie: Trie::default(),
            paths: 0,
            known: FxHashMap::default(),
            python: None,
            borrower: Borrower::default(),
            walk: Walk::default(),
            checked: None,
        }
    }

    /// As the thread ends.
    pub fn end(self, _: Aside, program: &Program) {
        program.threads.remove(self.thread.id);
    }

    /// At each driver call. Gives the stack if it is `wanted`.
    #[inline]
    pub fn capture(&mut self, guest: Guest, program: &Program, wanted: bool) -> Option<StackId> {
        if !self.thread.calls_cuda {
            guest.aside(|_| self.begin_calling(program));
        }
        if wanted {
            return Some(self.stack_from_here(guest, program));
        }
        // Keeps borrowed ranges right for a call that takes no stack.
        if let Some(python) = self
            .python
            .as_ref()
            .filter(|_| self.borrower.has_borrowed())
        {
            self.borrower
                .update(guest, program, &python.interpreter, false);
        }
        None
    }

    /// The thread whose frames the latest call borrowed, with a number that changes when that thread
    /// has run, and is never 0.
    #[inline]
    pub fn lender(&self) -> Option<(ThreadId, u64)> {
        let lender = self.borrower.lender()?;
        Some((lender.thread?, lender.serial))
    }

    #[cold]
    fn begin_calling(&mut self, program: &Program) {
        (self.thread.calls_cuda, self.bounds) = (true, here::stack_bounds());
        program.threads.update(self.thread);
        let mut name = [0u8; 17];
        // SAFETY: the call writes at most 16 bytes.
        unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
        let name = std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default();
        program
            .threads
            .send_system_name(self.thread.id, name.to_bytes());
    }

    /// Never inlined, so that every walk starts at the same instruction.
    #[inline(never)]
    fn stack_from_here(&mut self, guest: Guest, program: &Program) -> StackId {
        let (pc, sp, fp) = here::registers();
        // As a slot on the stack, the trie checks it just when a walk has depended on it.
        let fp_slot = std::hint::black_box(&raw const fp) as u64;
        // SAFETY: the slots were read by a walk from this stack pointer, so they lie between it and
        // the end of the thread's stack.
        let read = |slot| unsafe { (slot as *const u64).read_volatile() };
        let stack = if self.epoch == program.code.epoch()
            && self.bounds.contains(&sp)
            && let Ok(path) = self.trie.find(sp, read)
            && let digests = self.read_python(guest, program, path.is_in_python)
            && let Some(stack) = self.known_as(path, digests)
        {
            stack
        } else {
            guest.aside(|aside| self.learn(aside, program, (pc, sp, fp_slot)))
        };
        std::hint::black_box(&fp);
        stack
    }

    #[inline]
    fn known_as(&self, path: Path, digests: Digests) -> Option<StackId> {
        match (path.alone, digests) {
            (Some(stack), (0, 0)) => Some(stack),
            _ => self.known.get(&(path.serial, digests)).copied(),
        }
    }

    #[inline]
    fn read_python(&mut self, guest: Guest, program: &Program, is_in_python: bool) -> Digests {
        let Some(python) = &mut self.python else {
            return (0, 0);
        };
        python.clear();
        let own = if is_in_python { python.read() } else { 0 };
        (self.borrower).update(guest, program, &python.interpreter, !python.is_empty());
        (own, self.borrower.lender().map_or(0, |it| it.digest))
    }

    #[cold]
    fn learn(&mut self, aside: Aside, program: &Program, (pc, sp, fp): (u64, u64, u64)) -> StackId {
        let registers = Registers {
            pc: FrameAddress::from_instruction_pointer(pc),
            sp,
            fp: Register::SavedAt(fp),
            lr: Register::Unknown,
        };
        let code = program.code.for_launch(aside);
        let epoch = program.code.epoch();
        if epoch != self.epoch || self.trie.is_full() || self.known.len() >= MAX_KNOWN {
            (self.epoch, self.trie) = (epoch, Trie::default());
            self.known.clear();
            self.find_python(program, &code);
        }
        let stack = if self.bounds.contains(&sp) {
            // SAFETY: a thread's stack is mapped from its stack pointer to its end.
            let mut memory = unsafe { Direct::new(sp..self.bounds.end) };
            self.look_up(aside, program, &code, registers, &mut memory)
        } else {
            let mut memory = (self.checked.take()).unwrap_or_else(|| Checked::new(program.target));
            memory.forget();
            let stack = self.look_up(aside, program, &code, registers, &mut memory);
            self.checked = Some(memory);
            stack
        };
        if !code.is_lasting() {
            self.epoch = NO_EPOCH;
        }
        stack
    }

    fn find_python(&mut self, program: &Program, code: &Lookup) {
        let interpreter = program.python.interpreter(code);
        // SAFETY: the program is this process, and the frames are read only within this epoch.
        self.python = interpreter.map(|interpreter| unsafe { OwnFrames::new(interpreter) });
    }

    fn look_up(
        &mut self,
        aside: Aside,
        program: &Program,
        code: &Lookup,
        registers: Registers,
        memory: &mut impl Memory,
    ) -> StackId {
        let found = (self.trie).find(registers.sp, |slot| memory.word(slot).unwrap_or(0));
        if let Ok(path) = found
            && let digests = self.read_python(aside.into(), program, path.is_in_python)
            && let Some(stack) = self.known_as(path, digests)
        {
            return stack;
        }
        self.walk.run(code, registers, memory);
        let complete = self.walk.complete && self.bounds.contains(&registers.sp);
        // The walk itself may have come upon the interpreter.
        if self.epoch != program.code.epoch() {
            self.find_python(program, code);
        }
        let is_in_python = self.python.as_ref().is_some_and(|python| {
            !complete
                || (self.walk.frames.iter()).any(|it| python.interpreter.has_code_at(it.address))
        });
        let digests = self.read_python(aside.into(), program, is_in_python);
        let own = self.python.as_ref().map(|it| it.resolve(&program.python));
        let parts = Parts {
            native: &self.walk.frames,
            python: &own.unwrap_or_default(),
            borrowed: self.borrower.lender().map_or(&[], |lender| &lender.frames),
            complete,
        };
        let stack = program.definitions.stack(compose(parts, Purpose::Launch));
        let path = found.unwrap_or_else(|fork| {
            self.paths = self.paths.wrapping_add(1);
            let path = Path {
                serial: self.paths,
                alone: (digests == (0, 0)).then_some(stack),
                is_in_python,
            };
            self.trie.insert(fork, &self.walk.reads, path);
            path
        });
        if self.known_as(path, digests).is_none() {
            self.known.insert((path.serial, digests), stack);
        }
        stack
    }
}
