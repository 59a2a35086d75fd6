//! Gives a sample its stack, with the Python frames of that moment where they can be had.

use framehop::FrameAddress;
use gpuprof_record::{Frame, StackId, ThreadId, limits};

use super::interrupted;
use super::ring::Sample;
use crate::compose::{Parts, Purpose, compose};
use crate::memory::{Checked, Memory};
use crate::program::Program;
use crate::python::{OtherFrames, PythonFrame, PythonThread};
use crate::target::Activity;
use crate::unwind::{Code, Guesser, Lookup, Register, Registers, Role, Walk};
use gpuprof_process::{Aside, clock};

/// Within this time of a sample, its thread is taken to be running still without asking.
const FRESH_NS: u64 = 50_000;
/// How long a thread that was not found among Python's is not searched for again.
const SEARCH_INTERVAL_NS: u64 = 5_000_000;
/// How many frames of a native call from Python must be unchanged for it to be the same call.
const CHECKED_FRAMES: usize = 4;

/// A thread, and what is known of its place in the interpreter.
pub struct Subject {
    pub id: ThreadId,
    python: Option<PythonThread>,
    next_search_ns: u64,
}

impl Subject {
    pub fn new(id: ThreadId) -> Self {
        Self {
            id,
            python: None,
            next_search_ns: 0,
        }
    }
}

pub struct Stacks<'a> {
    program: &'a Program,
    aside: Aside,
    /// Whether an interpreter has been found.
    pub sees_python: bool,
    walk: Walk,
    guesser: Guesser,
    memory: Checked,
    python: OtherFrames,
}

impl<'a> Stacks<'a> {
    pub fn new(aside: Aside, program: &'a Program) -> Self {
        let (walk, guesser) = Default::default();
        Self {
            program,
            aside,
            sees_python: false,
            walk,
            guesser,
            memory: Checked::new(program.target),
            python: OtherFrames::new(program.target),
        }
    }

    /// Python's frames are on the heap, not in perf's copy of the stack, so they can only be read now.
    /// That is within the period that a thread's `newest` sample stands for, if it is running still.
    pub fn of_running(
        &mut self,
        subject: &mut Subject,
        mut sample: Sample,
        newest: bool,
    ) -> StackId {
        let (program, target) = (self.program, self.program.target);
        let code = program.code.for_sample(self.aside, sample.time_ns);
        self.walk.run(&code, sample.registers, &mut sample.stack);
        self.drop_frames_loaded_after(sample.time_ns);
        let is_running = |id| {
            clock::now_ns() < sample.time_ns + FRESH_NS
                || target
                    .activity(id)
                    .is_ok_and(|now| now == Activity::Running)
        };
        let mut python = if newest {
            self.python_frames(&code, subject)
        } else {
            Vec::new()
        };
        if !python.is_empty() && !is_running(subject.id) {
            python.clear();
        }
        if !python.is_empty() && !self.is_in_same_call(&python) {
            // The two are of different moments, and the script's lines say more.
            self.walk.frames.clear();
        }
        self.define(&python, sample.in_kernel)
    }

    /// Gives `None` unless `stood_still` says, afterwards, that the thread did not run meanwhile.
    pub fn of_blocked(
        &mut self,
        subject: &mut Subject,
        sp: u64,
        pc: u64,
        stood_still: impl FnOnce() -> bool,
    ) -> Option<StackId> {
        let pc = FrameAddress::from_instruction_pointer(pc);
        let registers = Registers {
            pc,
            sp,
            fp: Register::Unknown,
            lr: Register::Unknown,
        };
        self.of_still(subject, registers, stood_still)
    }

    /// For a thread that is in a signal's handler, with its `ucontext_t` at `context`.
    pub fn of_interrupted(&mut self, subject: &mut Subject, context: u64) -> Option<StackId> {
        self.memory.forget();
        let registers = interrupted::registers(context, &mut self.memory)?;
        self.of_still(subject, registers, || true)
    }

    /// For a thread whose registers cannot be had.
    pub fn of_python_alone(&mut self, subject: &mut Subject) -> Option<StackId> {
        let code = self.program.code.for_sample(self.aside, clock::now_ns());
        let python = &self.program.python;
        let interpreter = python.interpreter(&code)?;
        let thread = self.python.find_thread(&interpreter, subject.id, 0..0)?;
        let frames = self.python.read(python, &interpreter, thread)?.frames;
        self.walk.frames.clear();
        Some(self.define(&frames, false))
    }

    /// Whether the last stack had native frames, out to its thread's first.
    pub fn was_whole(&self) -> bool {
        self.walk.complete && !self.walk.frames.is_empty()
    }

    fn of_still(
        &mut self,
        subject: &mut Subject,
        registers: Registers,
        stood_still: impl FnOnce() -> bool,
    ) -> Option<StackId> {
        self.memory.forget();
        let code = self.program.code.for_sample(self.aside, clock::now_ns());
        self.walk.run(&code, registers, &mut self.memory);
        self.guesser.finish(&mut self.walk, &code, &mut self.memory);
        let python = self.python_frames(&code, subject);
        stood_still().then(|| self.define(&python, false))
    }

    /// Another library may have been at their addresses when the sample was taken.
    fn drop_frames_loaded_after(&mut self, time_ns: u64) {
        let frames = &mut self.walk.frames;
        if time_ns < self.program.code.last_unload_ns()
            && let Some(index) = frames.iter().position(|frame| frame.code.seen_ns > time_ns)
        {
            frames.truncate(index + 1);
            frames[index].code = Code::UNKNOWN;
            self.walk.complete = false;
        }
    }

    fn python_frames(&mut self, code: &Lookup, subject: &mut Subject) -> Vec<PythonFrame> {
        let python = &self.program.python;
        let Some(interpreter) = &python.interpreter(code) else {
            return Vec::new();
        };
        self.sees_python = true;
        let in_sight = self
            .walk
            .frames
            .iter()
            .any(|frame| frame.code.role == Role::Interpreter);
        if subject.python.is_none()
            && (in_sight || clock::now_ns() >= subject.next_search_ns)
            && let Some((inner, outer)) = self.walk.frames.first().zip(self.walk.frames.last())
        {
            subject.python = self.python.find_thread(
                interpreter,
                subject.id,
                inner.extent.start..outer.extent.end,
            );
            subject.next_search_ns = clock::now_ns() + SEARCH_INTERVAL_NS;
        }
        let stack = subject
            .python
            .and_then(|thread| self.python.read(python, interpreter, thread));
        if stack.is_none() {
            // A native thread gets a new state each time that it enters Python.
            subject.python = None;
        }
        stack.map(|stack| stack.frames).unwrap_or_default()
    }

    /// Whether the Python frames, read just now, belong with the native frames of the sample.
    fn is_in_same_call(&mut self, python: &[PythonFrame]) -> bool {
        let (native, anchor) = (&self.walk.frames, python[0].anchor);
        let eval = native
            .iter()
            .position(|frame| frame.extent.contains(&anchor));
        let lies_beyond = native
            .last()
            .is_some_and(|outer| anchor >= outer.extent.end)
            && !self.walk.complete;
        let Some(eval) = eval.or(lies_beyond.then_some(native.len())) else {
            return false;
        };
        let is_hidden = |index: &usize| native[*index].code.role == Role::Interpreter;
        let Some(outermost_shown) = (0..eval).rfind(|index| !is_hidden(index)) else {
            return true;
        };
        // The innermost frames move on all the time; those by which Python called out do not.
        let first = (outermost_shown + 1)
            .saturating_sub(CHECKED_FRAMES)
            .max(outermost_shown.min(1));
        self.memory.forget();
        let mut slots = native[first..eval]
            .iter()
            .filter_map(|frame| frame.return_slot);
        slots.all(|read| self.memory.word(read.slot) == Some(read.value))
    }

    fn define(&self, python: &[PythonFrame], in_kernel: bool) -> StackId {
        let native = &self.walk.frames;
        let complete = self.walk.complete || native.is_empty();
        let parts = Parts {
            native,
            python,
            borrowed: &[],
            complete,
        };
        let mut stack = compose(parts, Purpose::Sample);
        if in_kernel && stack.frames.len() < limits::STACK_DEPTH {
            stack.frames.push(Frame::Kernel);
        }
        self.program.definitions.stack(stack)
    }
}
