//! When the PC samplers of this process start, change period and stop.
//!
//! Two things must never happen. Stopping a sampler while another thread uses the GPU hangs the
//! program, and inside a stream capture it ruins the graph. Enabling one while another process
//! has the GPU's hardware succeeds, and then ends all tracing in this process.

mod counter_clock;
mod counters;
mod gpu;
mod gpu_lock;
mod period;
mod running;

use std::sync::atomic::{
    AtomicBool, AtomicU64,
    Ordering::{Acquire, Relaxed, Release, SeqCst},
};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cupti_sys::Context;
use gpuprof_record::{DeviceId, Notice};

pub use self::period::Upcoming;

use self::counters::Counting;
use self::gpu::Gpu;
use self::period::Fine;
use self::running::Running;
use super::Cuda;
use super::presence::SharedMark;
use super::thread::{self, Thread};
use crate::clock;
use crate::session::Session;

const FINE_DRAIN_INTERVAL: Duration = Duration::from_millis(10);
/// Samples carry no time. Those delivered this long after the window closed are taken to be its last.
const DELIVERY_LAG_NS: u64 = 500_000_000;
/// A drain can race with the loading of a module, so it gives way, but not for ever.
const MAX_SKIPPED_DRAINS: u32 = 5;

pub struct Samplers {
    wanted: bool,
    state: Mutex<State>,
    /// Rises when a context is forgotten, which voids each thread's [`SettledContexts`].
    generation: AtomicU64,
    any_running: AtomicBool,
    is_fine: AtomicBool,
    /// True from the start until a sampler is coarse or refused, if the period is ours to choose.
    may_change_period: AtomicBool,
    /// When the capture window last closed; 0 while it is open.
    closed_ns: AtomicU64,
}

#[derive(Default)]
struct State {
    /// The contexts for which sampling has been tried.
    tried: Vec<Context>,
    running: Vec<Running>,
    /// Claimed before a stream capture, for a first launch inside it.
    reserved: Vec<Arc<Gpu>>,
    /// Under `--gpu-counters`, in place of `running`.
    counting: Vec<Counting>,
    /// Only ever for a lone sampler.
    fine: Option<Fine>,
    /// The closing of the window whose last samples have come.
    delivered_for_ns: u64,
    skipped_drains: u32,
}

impl State {
    fn sampled_gpu(&self, id: DeviceId) -> Option<Arc<Gpu>> {
        let mut gpus = self.running.iter().map(|running| &running.gpu);
        gpus.find(|gpu| gpu.id == id).cloned()
    }

    /// Asking whether a GPU is free takes its hardware and gives it back. That might ruin a capture
    /// as stopping a sampler does, so it is done before one begins.
    fn reserve_gpu(&mut self, cuda: &Cuda, context: Context) -> Result<(), Notice> {
        let id = gpu::id_of(cuda, context)?;
        if self.sampled_gpu(id).is_none() && !self.reserved.iter().any(|gpu| gpu.id == id) {
            self.reserved.push(gpu::claim(cuda, context)?);
        }
        Ok(())
    }

    fn take_gpu(&mut self, cuda: &Cuda, context: Context) -> Result<Arc<Gpu>, Notice> {
        let id = gpu::id_of(cuda, context)?;
        if let Some(gpu) = self.sampled_gpu(id) {
            return Ok(gpu);
        }
        let Some(gpu) = self.reserved.extract_if(.., |gpu| gpu.id == id).next() else {
            return gpu::claim(cuda, context);
        };
        // The answer from before the capture may be old by now.
        if cuda.open_captures.load(SeqCst) == 0 {
            gpu::ask_whether_free(cuda, context)?;
        }
        Ok(gpu)
    }
}

/// The contexts in which a thread can launch without asking.
#[derive(Default)]
pub struct SettledContexts {
    generation: u64,
    contexts: Vec<Context>,
}

impl Samplers {
    pub fn new(session: &Session) -> Self {
        let options = &session.process.options;
        let wanted = !options.no_pc_sampling || options.gpu_counters;
        if options.gpu_counters {
            session.note(Notice::CountersInstead);
        } else if !wanted {
            session.note(Notice::SamplingOff);
        }
        Self {
            wanted,
            state: Mutex::default(),
            generation: AtomicU64::new(0),
            any_running: AtomicBool::new(false),
            is_fine: AtomicBool::new(false),
            // With a window, other threads' launches go unseen until it opens.
            may_change_period: AtomicBool::new(
                wanted && !options.gpu_counters && options.period.is_none() && !options.windowed(),
            ),
            closed_ns: AtomicU64::new(0),
        }
    }

    pub fn is_wanted(&self) -> bool {
        self.wanted
    }

    pub fn any_running(&self) -> bool {
        self.any_running.load(SeqCst)
    }

    pub fn may_change_period(&self) -> bool {
        self.may_change_period.load(SeqCst)
    }

    pub fn drain_interval(&self) -> Option<Duration> {
        self.is_fine.load(Relaxed).then_some(FINE_DRAIN_INTERVAL)
    }

    pub fn window_changed(&self, open: bool) {
        self.closed_ns
            .store(if open { 0 } else { clock::now_ns() }, Relaxed);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn publish(&self, state: &State) {
        self.any_running.store(
            !state.running.is_empty() || !state.counting.is_empty(),
            SeqCst,
        );
        self.is_fine.store(state.fine.is_some(), SeqCst);
        if state.fine.is_none() && !state.tried.is_empty() {
            self.may_change_period.store(false, SeqCst);
        }
    }

    /// At the entry of a launch or a capture. If the thread was held up, returns since when.
    #[inline]
    pub fn prepare(
        &self,
        cuda: &Cuda,
        thread: &Thread,
        context: Context,
        upcoming: Upcoming,
    ) -> Option<u64> {
        let mut settled = thread.contexts.borrow_mut();
        let generation = self.generation.load(Acquire);
        if !self.wanted || (settled.generation == generation && settled.contexts.contains(&context))
        {
            return None;
        }
        let began_ns = clock::now_ns();
        if self.settle(cuda, context, upcoming) {
            if std::mem::replace(&mut settled.generation, generation) != generation {
                settled.contexts.clear();
            }
            settled.contexts.push(context);
        }
        Some(began_ns)
    }

    /// Returns whether nothing more will have to be done for launches in this context.
    #[cold]
    fn settle(&self, cuda: &Cuda, context: Context, upcoming: Upcoming) -> bool {
        let mut state = self.state();
        let is_new = !state.tried.contains(&context);
        let overflowed = state.running.iter().any(Running::has_failed);
        if state
            .fine
            .as_mut()
            .is_some_and(|fine| is_new || overflowed || !fine.admits(upcoming))
        {
            state.fine = None;
            coarsen(cuda, &mut state);
        }
        let counts = cuda.session.process.options.gpu_counters;
        // Setting counters up inside a stream capture is untried, so it waits for a later launch.
        let must_wait = counts && cuda.open_captures.load(SeqCst) != 0;
        // Only now, since a context that gets no work must not take the GPU from one that does.
        if is_new
            && !must_wait
            && context != Context::default()
            && !cuda.session.exiting.load(Acquire)
        {
            let outcome = match (upcoming, counts) {
                (Upcoming::Capture, true) => Ok(()),
                (Upcoming::Capture, false) => state.reserve_gpu(cuda, context),
                (_, true) => counters::start(cuda, context, &mut state.counting),
                (_, false) => self.start(cuda, &mut state, context, upcoming),
            };
            if upcoming != Upcoming::Capture || outcome.is_err() {
                state.tried.push(context);
            }
            if let Err(notice) = outcome {
                cuda.session.note(notice);
            }
        }
        self.publish(&state);
        state.fine.is_none() && state.tried.contains(&context)
    }

    fn start(
        &self,
        cuda: &Cuda,
        state: &mut State,
        context: Context,
        first: Upcoming,
    ) -> Result<(), Notice> {
        let gpu = state.take_gpu(cuda, context)?;
        let can_coarsen = self.may_change_period() && state.tried.is_empty() && can_restart(cuda);
        let fine = Fine::for_first(first, gpu.sm_count).filter(|_| can_coarsen);
        let fixed = cuda.session.process.options.period.map(u32::from);
        let period = fixed
            .or(fine.map(|fine| fine.period))
            .unwrap_or(period::COARSE);
        if let Some(running) = Running::enable(cuda, context, gpu, period) {
            state.running.push(running);
            state.fine = fine;
        }
        Ok(())
    }

    fn keeps_samples(&self, state: &State) -> bool {
        let closed_ns = self.closed_ns.load(Relaxed);
        closed_ns == 0 || closed_ns != state.delivered_for_ns
    }

    /// The poller's round. Unlike stopping, this is safe beside other threads.
    pub fn drain(&self, cuda: &Cuda) {
        let mut state = self.state();
        state.skipped_drains += 1;
        if state.skipped_drains <= MAX_SKIPPED_DRAINS && cuda.presence.any_loading() {
            return;
        }
        state.skipped_drains = 0;
        for counting in &mut state.counting {
            counting.drain(cuda);
        }
        let (keep, closed_ns) = (self.keeps_samples(&state), self.closed_ns.load(Relaxed));
        let delivering = state
            .running
            .iter_mut()
            .map(|running| running.drain(cuda, keep))
            .filter(|&delivered| delivered)
            .count();
        if delivering > 0 && closed_ns != 0 && clock::now_ns() > closed_ns + DELIVERY_LAG_NS {
            state.delivered_for_ns = closed_ns;
        }
    }

    /// Stops the sampler of a context that is being destroyed or, with `None`, all of them because
    /// the process may end. A short run's samples come only now, but losing them beats hanging.
    pub fn stop(&self, cuda: &Cuda, only: Option<Context>) {
        let is_meant = |context: Context| only.is_none_or(|only| only == context);
        let own = thread::existing().map(|thread| &thread.mark);
        // `exit` was called from a signal handler that interrupted a CUDA call.
        if only.is_none() && own.is_some_and(|mark| mark.is_using_gpu()) {
            return cuda.session.note(Notice::SamplerNotQuiet);
        }
        if only.is_none() {
            self.stop_counting(cuda, own);
        }
        let is_sampled = self
            .state()
            .running
            .iter()
            .any(|running| is_meant(running.context()));
        let is_quiet = is_sampled && cuda.presence.wait_for_quiet(own);
        let mut state = self.state();
        state.reserved.clear();
        let keep = self.keeps_samples(&state);
        let mut meant: Vec<_> = state
            .running
            .extract_if(.., |running| is_meant(running.context()))
            .collect();
        thread::ignoring_calls(|| {
            let is_safe = || {
                is_quiet
                    && cuda.open_captures.load(SeqCst) == 0
                    && cuda.presence.others_are_quiet(own)
            };
            if !meant.is_empty() {
                cuda.presence.holding_others(is_safe, || {
                    meant
                        .drain(..)
                        .for_each(|running| running.disable(cuda, keep))
                });
            }
            for running in &mut meant {
                running.drain(cuda, keep);
                cuda.session.note(Notice::SamplerNotQuiet);
            }
        });
        // After an exec that fails, a sampler that could not be stopped goes on.
        if only.is_none() {
            state.running = meant;
        }
        let State {
            tried,
            running,
            fine,
            ..
        } = &mut *state;
        tried.retain(|&context| {
            !is_meant(context) || running.iter().any(|running| running.context() == context)
        });
        fine.take_if(|_| running.is_empty());
        self.generation.fetch_add(1, Release);
        self.publish(&state);
    }

    /// Counters can be read while they run, so where stopping is not safe they are just left running.
    fn stop_counting(&self, cuda: &Cuda, own: Option<&SharedMark>) {
        if self.state().counting.is_empty() {
            return;
        }
        let is_quiet = cuda.presence.wait_for_quiet(own);
        let counting = &mut self.state().counting;
        let is_safe = || {
            is_quiet && cuda.open_captures.load(SeqCst) == 0 && cuda.presence.others_are_quiet(own)
        };
        thread::ignoring_calls(|| {
            cuda.presence.holding_others(is_safe, || {
                counting
                    .drain(..)
                    .for_each(|counting| counting.disable(cuda))
            });
            counting
                .iter_mut()
                .for_each(|counting| counting.drain_last(cuda));
        });
    }
}

fn can_restart(cuda: &Cuda) -> bool {
    cuda.presence.only_one_thread_seen() && cuda.open_captures.load(SeqCst) == 0
}

/// Once a second thread has used CUDA the period stays as it is, and an overflow is noted.
fn coarsen(cuda: &Cuda, state: &mut State) {
    cuda.presence.holding_others(
        || can_restart(cuda),
        || {
            for fine in std::mem::take(&mut state.running) {
                let (context, gpu) = (fine.context(), fine.gpu.clone());
                fine.disable(cuda, true);
                state
                    .running
                    .extend(Running::enable(cuda, context, gpu, period::COARSE));
            }
        },
    );
}
