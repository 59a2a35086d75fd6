//! Finds the Python thread that waits in PyTorch's `backward` while this thread launches its work.
//!
//! That thread may wake at any moment, so its frames are read through the kernel. They hold for as long
//! as its CPU clock stands still, and asking for that is the one system call of a borrowing launch.

use gpuprof_record::ThreadId;

use crate::program::Program;
use crate::python::{Backward, Interpreter, OtherFrames, PythonFrame, PythonThread};
use gpuprof_process::{Guest, clock};

/// After this many searches in vain the thread is taken to have nothing to do with PyTorch...
const EAGER_SEARCHES: u32 = 64;
/// ...and searches only this often.
const SEARCH_INTERVAL_NS: u64 = 20_000_000;

pub struct Lender {
    /// Innermost first.
    pub frames: Vec<PythonFrame>,
    pub digest: u64,
    pub thread: Option<ThreadId>,
    /// Differs from that of this borrower's earlier lenders, and is never 0.
    pub serial: u64,
    /// Its CPU time from before its frames were read.
    cpu_ns: Option<u64>,
}

#[derive(Default)]
pub struct Borrower {
    lender: Option<Lender>,
    reader: Option<Box<OtherFrames>>,
    lenders_found: u64,
    searches_in_vain: u32,
    next_search_ns: u64,
}

impl Borrower {
    #[inline]
    pub fn lender(&self) -> Option<&Lender> {
        self.lender.as_ref()
    }

    #[inline]
    pub fn has_borrowed(&self) -> bool {
        self.lenders_found > 0
    }

    /// A thread that has borrowed before goes on doing so while it runs a hook written in Python.
    #[inline]
    pub fn update(
        &mut self,
        guest: Guest,
        program: &Program,
        interpreter: &Interpreter,
        has_python_frames: bool,
    ) {
        if has_python_frames && self.lenders_found == 0 {
            return;
        }
        let stood_still = |lender: &Lender| {
            lender.cpu_ns.is_some() && lender.cpu_ns == lender.thread.and_then(clock::thread_cpu_ns)
        };
        if self.lender.as_ref().is_some_and(stood_still)
            || self.searches_in_vain >= EAGER_SEARCHES && clock::now_ns() < self.next_search_ns
        {
            return;
        }
        guest.aside(|_| self.lender = self.search(program, interpreter));
        if self.lender.is_some() {
            self.lenders_found += 1;
            self.searches_in_vain = 0;
        } else {
            self.searches_in_vain = self.searches_in_vain.saturating_add(1);
            self.next_search_ns = clock::now_ns() + SEARCH_INTERVAL_NS;
        }
    }

    #[cold]
    fn search(&mut self, program: &Program, interpreter: &Interpreter) -> Option<Lender> {
        let reader = self
            .reader
            .get_or_insert_with(|| Box::new(OtherFrames::new(program.target)));
        let registered = program.threads.all();
        let as_lender = |python: PythonThread, reader: &mut OtherFrames| {
            let known = registered
                .iter()
                .find(|thread| thread.pthread == python.pthread);
            let thread = known.map(|thread| thread.id).or(python.id);
            let cpu_ns = thread.and_then(clock::thread_cpu_ns);
            let stack = reader.read(&program.python, interpreter, python)?;
            let lender = Lender {
                frames: stack.frames,
                digest: stack.digest,
                thread,
                serial: self.lenders_found + 1,
                cpu_ns,
            };
            Some((stack.backward?, lender))
        };
        // SAFETY: it has no preconditions.
        let own = unsafe { libc::pthread_self() };
        let mut waiting: Vec<(Backward, Lender)> = (reader.threads(interpreter).into_iter())
            .filter(|python| python.pthread != own)
            .filter_map(|python| as_lender(python, reader))
            .collect();
        waiting.sort_by_key(|&(certainty, _)| certainty);
        let (certainty, lender) = waiting.pop()?;
        // With two backward passes at once there is no telling whose work this is.
        waiting
            .last()
            .is_none_or(|&(other, _)| other < certainty)
            .then_some(lender)
    }
}
