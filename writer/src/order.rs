//! What the program's calls tell about the order of its GPU work.

use gpuprof_record::snapshot::{Launched, StreamName};
use gpuprof_record::{StackId, ThreadId};

const LEGACY_STREAM: u64 = 1;
const PER_THREAD_STREAM: u64 = 2;

/// A stream, or with handle 0 just a context. It is packed, since one travels with every call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub struct Place {
    handle: u64,
    pub context: u32,
}

impl Place {
    /// `per_thread` is for the calls to which stream 0 means the calling thread's own.
    #[inline]
    pub fn new(context: usize, stream: usize, per_thread: bool) -> Self {
        let handle = match stream as u64 {
            0 if per_thread => PER_THREAD_STREAM,
            0 => LEGACY_STREAM,
            handle => handle,
        };
        Self::from_words(handle, (context ^ context >> 32) as u32)
    }

    #[inline]
    pub fn from_words(handle: u64, context: u32) -> Self {
        Self { handle, context }
    }

    #[inline]
    pub fn handle(self) -> u64 {
        self.handle
    }

    /// As `thread` means it.
    #[inline]
    pub fn stream(self, thread: ThreadId) -> StreamName {
        let context = self.context;
        match self.handle() {
            LEGACY_STREAM => StreamName::Default { context },
            PER_THREAD_STREAM => StreamName::PerThread { context, thread },
            handle => StreamName::Created { handle },
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Launched(Launched, Option<StackId>),
    /// All that was in the stream when the call began has finished.
    StreamDone,
    ContextDone,
    /// Each of these has an event's handle.
    Recorded(u64),
    Awaited(u64),
    Reached(u64),
}

/// A call that has succeeded.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub start_ns: u64,
    pub end_ns: u64,
    pub thread: ThreadId,
    pub place: Place,
    pub step: Step,
}

impl Order {
    pub fn context_ended(thread: ThreadId, context: usize, time_ns: u64) -> Self {
        Self {
            start_ns: time_ns,
            end_ns: time_ns,
            thread,
            place: Place::new(context, 0, false),
            step: Step::ContextDone,
        }
    }
}
