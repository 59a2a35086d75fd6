//! The host side: launch stacks, NVTX ranges and samples of the program's threads.

use std::time::Duration;

use gpuprof_record::options::Options;
use gpuprof_record::{RangeId, StackId};

use crate::outbox::Outbox;

pub struct Host {}

impl Host {
    /// Cheap: no thread, no file, no large allocation.
    pub fn new(_outbox: &'static Outbox, _options: &Options) -> Self {
        Self {}
    }

    /// The calling thread's stack, if `with_stack`, and its innermost NVTX range. Called at the
    /// entry of each recorded driver call.
    #[inline]
    pub fn origin_of_call(&'static self, _with_stack: bool) -> (Option<StackId>, Option<RangeId>) {
        (None, None)
    }

    /// Starts the sampling thread, unless it runs already or `--no-host` was given.
    pub fn start_sampling(&'static self) {}

    /// Whether the capture window is open. It starts open unless the options ask for a window.
    pub fn set_recording(&self, _open: bool) {}

    /// Called by the writer thread every few milliseconds: moves finished range spans to the outbox.
    pub fn collect(&self) {}

    /// Moves all that is pending to the outbox, waiting at most `limit`. Sampling goes on afterwards.
    pub fn flush(&self, _limit: Duration) {}
}
