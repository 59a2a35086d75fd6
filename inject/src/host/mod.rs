//! The host side: launch stacks, NVTX ranges and samples of the program's threads.

mod compose;
mod definitions;
mod launch;
mod local;
mod memory;
mod nvtx;
mod python;
mod sampler;
mod unwind;
mod window;

use std::time::Duration;

use gpuprof_record::options::{Capture, Options};
use gpuprof_record::{RangeId, StackId};

use crate::outbox::Outbox;

pub struct Host {
    outbox: &'static Outbox,
    definitions: definitions::Definitions,
    code: unwind::CodeMap,
    python: python::Python,
    threads: local::Registry,
    ranges: nvtx::Ranges,
    window: window::Window,
    sampler: sampler::Control,
}

impl Host {
    /// Cheap: no thread, no file, no large allocation.
    pub fn new(outbox: &'static Outbox, options: &Options) -> Self {
        Self {
            outbox,
            definitions: definitions::Definitions::new(outbox),
            code: unwind::CodeMap::new(outbox),
            python: python::Python::new(outbox),
            threads: local::Registry::new(),
            ranges: nvtx::Ranges::default(),
            window: window::Window::new(options.delay.is_none() && options.capture == Capture::All),
            sampler: sampler::Control::new(options),
        }
    }

    /// The calling thread's stack, if `with_stack`, and its innermost NVTX range. Called at the
    /// entry of each recorded driver call.
    #[inline]
    pub fn origin_of_call(&'static self, with_stack: bool) -> (Option<StackId>, Option<RangeId>) {
        local::with(self, |local| {
            local.mark_as_calling_cuda(self);
            let (stack, lender) = local.stacks.capture(self, with_stack);
            (stack, local.ranges.current(self, &local.thread, lender))
        })
        .unwrap_or_default()
    }

    /// Starts the sampling thread, unless it runs already or `--no-host` was given.
    pub fn start_sampling(&'static self) {
        self.sampler.start(self);
    }

    /// Whether the capture window is open. It starts open unless the options ask for a window.
    pub fn set_recording(&self, open: bool) {
        self.window.set(open);
        self.sampler.wake();
    }

    /// Called by the writer thread every few milliseconds: moves finished range spans to the outbox.
    pub fn collect(&self) {
        self.definitions.writer_came();
        self.ranges.send_spans(self.outbox);
    }

    /// Moves all that is pending to the outbox, waiting at most `limit`. Sampling goes on afterwards.
    ///
    /// It is for the end of the process: a range that is still open gets a span up to now, and a note.
    pub fn flush(&self, limit: Duration) {
        self.collect();
        self.ranges.cut_open_ranges(self);
        self.collect();
        self.sampler.flush(limit);
    }
}
