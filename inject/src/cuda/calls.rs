//! The entry and exit of driver calls. This is the hot path: in steady state a launch takes no
//! lock, allocates nothing and makes no system call.

use std::sync::atomic::Ordering::Relaxed;

use cupti_sys::CallbackSite;
use cupti_sys::raw::{CallbackData, DriverStatus};
use gpuprof_process::{Guest, clock, signals};
use gpuprof_record::snapshot::Launched;
use gpuprof_record::{CallKind, CubinCrc, Notice};
use gpuprof_sampler::{Call, Stream, Upcoming};
use gpuprof_writer::events::{CallEvent, Passage};
use gpuprof_writer::order::Place;

use super::api::{Api, Role, Watch};
use super::order::Ordered;
use super::state::Cuda;
use super::thread::{self, OpenCall, Thread};
use super::{memory, parameters, rare_calls};

/// # Safety
/// `data` is what CUPTI passed for the driver call with this id.
#[inline]
pub unsafe fn on_call(guest: Guest, cuda: &'static Cuda, id: u32, data: &CallbackData) {
    let Some(api) = cuda.switches.apis.get(id) else {
        return;
    };
    thread::unless_nested(|| {
        let thread = thread::existing().unwrap_or_else(|| {
            guest.aside(|aside| {
                let (caller, earlier) = (
                    cuda.samplers.join(aside),
                    cuda.threads_seen.fetch_add(1, Relaxed),
                );
                let shared = (&cuda.recorder.inbox, &cuda.recorder.status);
                thread::create(aside, caller, shared, earlier)
            })
        });
        let call = Watched {
            guest,
            cuda,
            thread,
            api,
            data,
        };
        let may_pass = cuda.switches.keeps_ring && api.effect.is_some();
        match data.site {
            CallbackSite::ENTER if may_pass && !cuda.switches.follows(api.watch) => {
                call.ordered().in_passing()
            }
            CallbackSite::ENTER => call.enter(id),
            _ if may_pass && thread.call.get().is_none_or(|open| open.id != id) => {
                call.ordered().in_passing()
            }
            _ => call.exit(id),
        }
    });
}

/// `api` describes the call that `data` belongs to.
struct Watched<'a> {
    guest: Guest,
    cuda: &'static Cuda,
    thread: &'a Thread,
    api: &'a Api,
    data: &'a CallbackData,
}

struct Outcome {
    status: DriverStatus,
    /// These two are for a launch.
    build: Option<CubinCrc>,
    launch: Option<(Launched, Place)>,
}

impl Outcome {
    const PLAIN: Self = Self {
        status: DriverStatus::SUCCESS,
        build: None,
        launch: None,
    };
}

impl Watched<'_> {
    #[inline]
    fn ordered(&self) -> Ordered<'_> {
        Ordered {
            guest: self.guest,
            cuda: self.cuda,
            thread: self.thread,
            api: self.api,
            data: self.data,
        }
    }

    #[inline]
    fn enter(&self, id: u32) {
        let Self {
            guest,
            cuda,
            thread,
            api,
            data,
        } = *self;
        let inside = match api.kind {
            Some(CallKind::Jit) => Call::Load,
            _ if api.watch == Watch::WhilePeriodMayChange => Call::Minor,
            _ => Call::Gpu,
        };
        if inside == Call::Minor && thread.caller.is_using_gpu() {
            return;
        }
        if signals::is_dying() {
            guest.aside(signals::wait_for_death);
        }
        let start_ns = clock::now_ns();
        cuda.samplers.enter(guest, &thread.caller, inside, start_ns);
        thread.loaded.take();
        let mut call = OpenCall {
            id,
            start_ns,
            kind: api.kind,
            in_window: cuda.recorder.window.is_open(),
            stack: None,
            range: None,
        };
        if api.kind.is_some() && (call.in_window || cuda.samplers.is_capturing())
            || api.memory.is_some_and(|function| function.allocates())
        {
            (call.stack, call.range) = cuda.recorder.host.origin_of_call(guest, self.wants_stack());
        }
        if let Some(start_ns) = self.tell_samplers() {
            let kind = Some(CallKind::Profiler);
            self.record(
                &OpenCall {
                    start_ns,
                    kind,
                    ..call
                },
                &Outcome::PLAIN,
            );
            // The window may have closed meanwhile, and the launch would then get no record.
            call.in_window &= cuda.recorder.window.is_open();
        }
        if thread.is_recapturing.get()
            && matches!(api.kind, Some(CallKind::Launch | CallKind::AsyncCopy))
            && cuda.samplers.is_capturing()
        {
            call.kind = Some(CallKind::GraphBuild);
        }
        thread.call.set(Some(call));
        self.ordered().entered(&call);
        if api.is_rare() {
            // SAFETY: `api` describes the call, and this is its entry.
            guest.aside(|aside| unsafe { rare_calls::enter(aside, cuda, thread, api, data) });
        }
    }

    /// If they hold the thread up, returns since when.
    #[inline]
    fn tell_samplers(&self) -> Option<u64> {
        let (samplers, caller) = (self.cuda.samplers, &self.thread.caller);
        // SAFETY: `api` describes the call.
        let launch = unsafe { parameters::launch(self.api.role, self.data) }.unwrap_or_default();
        let (blocks, stream) = (launch.blocks, Stream(launch.stream.0));
        let upcoming = match (self.api.kind, self.api.role) {
            (Some(CallKind::Launch), _) => Upcoming::Kernel { blocks, stream },
            (Some(CallKind::GraphLaunch), _) => Upcoming::Graph { stream },
            (_, Role::BeginCapture | Role::BeginRecapture) => {
                return self
                    .guest
                    .aside(|aside| samplers.capture_beginning(aside, caller));
            }
            _ => return None,
        };
        samplers.launching(self.guest, caller, self.data.context, upcoming)
    }

    /// Chosen at random, because every Nth launch of a loop would always be the same one.
    #[inline]
    fn wants_stack(&self) -> bool {
        match self.cuda.recorder.options.stack_every {
            None => true,
            Some(0) => false,
            Some(every) => {
                self.api.kind != Some(CallKind::Launch)
                    || (u64::from(self.thread.dice.get()) * u64::from(every)) >> 32 == 0
            }
        }
    }

    /// Its steps are functions of their own, since unoptimized frames add up on the program's stack.
    #[inline]
    fn exit(&self, id: u32) {
        let Some(call) = &self.close(id) else {
            return;
        };
        let outcome = &self.outcome(call);
        let end_ns = self.record(call, outcome);
        self.thread.shown.leave();
        if outcome.status != DriverStatus::SUCCESS {
            self.ordered().failed(outcome.status, call.stack);
        } else if !(call.in_window && outcome.launch.is_some()) {
            (self.ordered()).succeeded(call.start_ns, end_ns, &outcome.launch);
        }
        self.leave(call, end_ns);
    }

    #[inline]
    fn close(&self, id: u32) -> Option<OpenCall> {
        let Self {
            guest,
            cuda,
            thread,
            api,
            data,
        } = *self;
        // The entry is missing if the callback was turned on during the call.
        thread.call.get().filter(|call| call.id == id)?;
        if api.is_rare() {
            // SAFETY: `api` describes the call, and this is its exit.
            guest.aside(|aside| unsafe { rare_calls::exit(aside, cuda, thread, api, data) });
        }
        let call = thread.call.take()?;
        if let Some(function) = api.memory {
            // SAFETY: as above.
            guest.aside(|aside| unsafe { memory::exit(aside, cuda, function, &call, data) });
        }
        Some(call)
    }

    /// Counts a launch too.
    #[inline]
    fn outcome(&self, call: &OpenCall) -> Outcome {
        let (cuda, thread) = (self.cuda, self.thread);
        // SAFETY: this is the call's exit.
        let status = unsafe { parameters::status(self.data) };
        let succeeded = status == DriverStatus::SUCCESS;
        let (target, launch) = self.ordered().launch(succeeded).unzip();
        let target = target.unwrap_or_default();
        match call.kind.filter(|_| succeeded && call.in_window) {
            Some(CallKind::Launch) => thread.counter.launched_kernel(),
            Some(CallKind::GraphLaunch) => thread.counter.launched_graph(target.kernels()),
            _ => {}
        }
        if let (DriverStatus::ERROR_LAUNCH_OUT_OF_RESOURCES, Some(build)) = (status, target.build())
        {
            self.guest.aside(|aside| {
                if cuda.jit.forced_debug_on(aside, build) {
                    cuda.recorder.note(aside, Notice::JitBrokeLaunch);
                }
            });
        }
        Outcome {
            status,
            build: target.build(),
            // One that was captured does not run.
            launch: launch.filter(|_| succeeded && call.kind == self.api.kind),
        }
    }

    #[inline]
    fn leave(&self, call: &OpenCall, end_ns: u64) {
        let (guest, cuda) = (self.guest, self.cuda);
        cuda.samplers.leave(guest, &self.thread.caller, end_ns);
        if cuda.recorder.is_exiting()
            && thread::is_exiting()
            && call.kind.is_some_and(bears_on_gpu_work)
        {
            guest.aside(|aside| cuda.recorder.end_again(aside));
        }
    }

    /// Queues the call as ending now, and returns that time.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn record(&self, call: &OpenCall, outcome: &Outcome) -> u64 {
        let (recorder, thread, end_ns) = (self.cuda.recorder, self.thread, clock::now_ns());
        let Some(kind) = call.kind.filter(|_| call.in_window) else {
            return end_ns;
        };
        let event = Passage::Call(CallEvent {
            start_ns: call.start_ns,
            end_ns,
            correlation: self.data.correlation_id,
            thread: thread.id,
            api: self.api.name_id(self.guest, recorder.outbox),
            kind,
            succeeded: outcome.status == DriverStatus::SUCCESS,
            loaded_code: thread.loaded.get().0 > 0,
            stack: call.stack,
            range: call.range,
            build: outcome.build,
            launch: outcome.launch,
        });
        if thread.lane.push(event).is_err() {
            recorder.inbox.queues.lose_passage();
            recorder.outbox.losses.calls.fetch_add(1, Relaxed);
        }
        let dice = thread
            .dice
            .get()
            .wrapping_mul(1_664_525)
            .wrapping_add(1_013_904_223);
        thread.dice.set(dice);
        // The writer comes round by itself; it is woken only when a storm would outrun it.
        if dice >> 24 == 0 && thread.lane.len() > thread.lane.capacity() / 2 {
            recorder.inbox.wake();
        }
        end_ns
    }
}

fn bears_on_gpu_work(kind: CallKind) -> bool {
    use CallKind::*;
    matches!(kind, Launch | GraphLaunch | AsyncCopy | BlockingCopy | Sync)
}
