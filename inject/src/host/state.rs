//! The host side of one process.

use std::sync::OnceLock;
use std::time::Duration;

use gpuprof_handover::{Early, Sender};
use gpuprof_process::{Aside, Guest, clock, environment};
use gpuprof_ranges::{Ranges, ThreadRanges};
use gpuprof_record::options::Options;
use gpuprof_record::outbox::Outbox;
use gpuprof_record::window::Window;
use gpuprof_record::wire::LAUNCHER_VARIABLE;
use gpuprof_record::{Notice, RangeId, StackId};
use gpuprof_stacks::{Program, SamplerThread};

use super::local::Shared;

pub struct Host {
    shared: Shared,
    outbox: &'static Outbox,
    options: Options,
    window: &'static Window,
    launcher: &'static Sender,
    early: Early,
    sampler: OnceLock<SamplerThread>,
}

impl Host {
    /// For a process that was loaded or forked at `start_ns`. No thread, no file, no large allocation.
    pub fn new(outbox: &'static Outbox, options: &Options, start_ns: u64) -> Self {
        let pid = environment::get(LAUNCHER_VARIABLE).and_then(|pid| pid.parse().ok());
        let offer = pid.zip(std::env::var_os(gpuprof_handover::VARIABLE).map(Into::into));
        let launcher = &*Box::leak(Box::new(Sender::new(offer, start_ns)));
        let window = &*Box::leak(Box::new(Window::new(options, start_ns)));
        Self {
            shared: Shared::new(Program::own(outbox), Ranges::new(outbox, window, launcher)),
            outbox,
            options: options.clone(),
            window,
            launcher,
            early: Early::new(launcher, outbox, window),
            sampler: OnceLock::new(),
        }
    }

    pub fn ranges(&self) -> &Ranges {
        &self.shared.ranges
    }

    pub fn program(&self) -> &Program {
        &self.shared.program
    }

    /// The calling thread's stack, if `with_stack`, and its innermost NVTX range. Called on the
    /// program's stack, at the entry of each recorded driver call.
    #[inline]
    pub fn origin_of_call(
        &'static self,
        guest: Guest,
        with_stack: bool,
    ) -> (Option<StackId>, Option<RangeId>) {
        let Shared {
            program, ranges, ..
        } = &self.shared;
        let origin = self.shared.with_local(guest, |local| {
            let stack = local.stacks.capture(guest, program, with_stack);
            (
                stack,
                local.ranges.current(guest, ranges, local.stacks.lender()),
            )
        });
        origin.unwrap_or_default()
    }

    /// The same stack alone, for a call that is not on the timeline.
    #[inline]
    pub fn stack_of_call(&'static self, guest: Guest) -> Option<StackId> {
        let program = &self.shared.program;
        (self.shared).with_local(guest, |local| local.stacks.capture(guest, program, true))?
    }

    #[inline]
    pub fn with_ranges<T>(
        &'static self,
        guest: Guest,
        body: impl FnOnce(&Ranges, &mut ThreadRanges) -> T,
    ) -> Option<T> {
        (self.shared).with_local(guest, |local| body(&self.shared.ranges, &mut local.ranges))
    }

    pub fn note(&self, aside: Aside, notice: Notice) {
        self.shared.ranges.note(aside, notice);
    }

    /// Takes over from the launcher, and starts the sampling thread unless `--no-host` was given.
    /// Called once, as CUDA starts.
    pub fn start_sampling(&'static self, aside: Aside) {
        self.early.ask(aside);
        if !self.options.no_host {
            let started = |aside, time_ns| self.launcher.took_over(aside, time_ns);
            match SamplerThread::start(self.program(), self.window, self.options.clone(), started) {
                Ok(thread) => return self.sampler.get_or_init(|| thread).wake(),
                Err(error) => self.outbox.note(Notice::ThreadsUnseen {
                    error: format!("starting a thread: {error}"),
                }),
            }
        }
        self.launcher.took_over(aside, clock::now_ns());
    }

    /// Whether the capture window is open. Until the first call, it follows the options by the clock.
    pub fn set_recording(&self, open: bool) {
        self.window.set(open, clock::now_ns());
        self.sampler.get().inspect(|thread| thread.wake());
    }

    /// For the writer, before it empties the outbox. Returns whether the file should be flushed now.
    pub fn collect(&self) -> bool {
        self.program().outbox_drained();
        self.shared.ranges.collect();
        (self.early).collect(&|thread, name| self.program().send_earlier_name(thread, name))
    }

    /// Moves all that is pending to the outbox. The sampler gets `limit`, and goes on afterwards.
    ///
    /// It is for the end of the process: a range that is still open gets a span up to now, and a note.
    pub fn flush(&self, aside: Aside, limit: Duration) {
        self.shared.ranges.collect();
        self.shared.ranges.cut_open_ranges(aside);
        self.shared.ranges.collect();
        self.sampler
            .get()
            .inspect(|thread| thread.flush(aside, limit));
        let name = |thread, name| self.program().send_earlier_name(thread, name);
        self.early.flush(aside, &name);
    }
}
