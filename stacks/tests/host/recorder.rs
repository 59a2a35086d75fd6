use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use gpuprof_process::{clock, guest};
use gpuprof_record::options::Options;
use gpuprof_record::outbox::Outbox;
use gpuprof_record::window::Window;
use gpuprof_record::{Frame, HostSample, Record, Stack, StackId};
use gpuprof_stacks::{Program, SamplerThread, ThreadStacks};

/// Records the thread that made it.
pub struct Recorder {
    program: &'static Program,
    window: &'static Window,
    outbox: &'static Outbox,
    thread: RefCell<ThreadStacks>,
    sampler: Option<SamplerThread>,
    pub stacks: HashMap<StackId, Stack>,
    pub samples: Vec<HostSample>,
}

impl Recorder {
    pub fn new() -> Self {
        let outbox = Box::leak(Box::default());
        let program = Box::leak(Box::new(Program::own(outbox)));
        Self {
            thread: guest::enter_aside(|aside| ThreadStacks::new(aside, program))
                .unwrap()
                .into(),
            program,
            window: Box::leak(Box::new(Window::new(&Options::default(), 0))),
            outbox,
            sampler: None,
            stacks: HashMap::new(),
            samples: Vec::new(),
        }
    }

    /// As at a driver call.
    #[inline(always)]
    pub fn call(&self, with_stack: bool) -> Option<StackId> {
        guest::enter(|guest| {
            self.thread
                .borrow_mut()
                .capture(guest, self.program, with_stack)
        })?
    }

    pub fn start_sampling(&mut self) {
        let started =
            SamplerThread::start(self.program, self.window, Options::default(), |_, _| {});
        self.sampler = Some(started.unwrap());
    }

    pub fn set_recording(&self, open: bool) {
        self.window.set(open, clock::now_ns());
        self.sampler.iter().for_each(SamplerThread::wake);
    }

    pub fn read(&mut self) -> &Self {
        if let Some(sampler) = &self.sampler {
            guest::enter_aside(|aside| sampler.flush(aside, Duration::from_secs(20)));
        }
        for record in self.outbox.drain() {
            match record {
                Record::Stack(stack) => assert!(self.stacks.insert(stack.id, stack).is_none()),
                Record::HostSamples(samples) => self.samples.extend(samples.0),
                Record::Note(note) => panic!("{}", note.message),
                _ => {}
            }
        }
        self
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.set_recording(false);
    }
}

/// Where in its page each frame is, which does not depend on where its image was loaded.
pub fn page_offsets(stack: &Stack) -> Vec<u64> {
    let offset = |frame: &Frame| match frame {
        Frame::Native { address, .. } => address % 4096,
        other => panic!("{other:?}"),
    };
    stack.frames.iter().map(offset).collect()
}

/// The same for the callers of the function that calls this one, outermost first.
#[inline(never)]
pub fn callers_by_glibc() -> Vec<u64> {
    let mut frames = [std::ptr::null_mut(); 256];
    // SAFETY: there is room for as many frames as are asked for.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), 256) } as usize;
    frames[2..count]
        .iter()
        .rev()
        .map(|&address| (address as u64 - 1) % 4096)
        .collect()
}
