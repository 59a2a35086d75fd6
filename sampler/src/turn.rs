//! Tells the rules an event, and carries out all that follows from it.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use cupti_sys::Context;
use gpuprof_process::{Aside, clock};
use gpuprof_record::Notice;
use gpuprof_sampler_rules::{
    Action, ContextId, Event, GpuId, Needs, Obstacle, Patience, Place, Plan, Remark, Rules,
};

use crate::gpu::Gpu;
use crate::hardware::Hardware;
use crate::kernels::Kernels;
use crate::presence::Caller;
use crate::running::FINE_INTERVAL;
use crate::shared::Shared;

/// How long to wait for other threads, and for kernels.
pub const fn limits(patience: Patience) -> (Duration, Duration) {
    let (threads_ms, kernels_ms) = match patience {
        Patience::None => (0, 1),
        Patience::Glance => (0, 5),
        Patience::Short => (100, 100),
        Patience::Long => (100, 2000),
        Patience::Last => (200, 300),
    };
    (
        Duration::from_millis(threads_ms),
        Duration::from_millis(kernels_ms),
    )
}

/// Who has the turn.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub aside: Aside,
    pub shared: &'a Shared,
    /// `None` on a thread of ours.
    pub caller: Option<&'a Caller>,
    /// When the program stops waiting for this turn and goes on, after which nothing may be stopped.
    pub deadline_ns: u64,
}

impl Turn<'_> {
    /// No one wait takes more than a third of the time that is left.
    fn within(&self, limit: Duration) -> Duration {
        limit.min(Duration::from_nanos(self.deadline_ns.saturating_sub(clock::now_ns())) / 3)
    }

    fn is_quiet(&self) -> bool {
        clock::now_ns() < self.deadline_ns
            && (self.shared.presence).others_are_quiet(self.aside, self.caller)
    }
}

/// [`Turn::is_quiet`] for a wait, during which the samplers must still be read. They keep what
/// went wrong for the rules' next `Drain`.
fn reading(turn: Turn, rules: &Rules, gpus: &mut [Hardware]) -> impl FnMut() -> bool {
    let mut read_ns = clock::now_ns();
    move || {
        if clock::now_ns() - read_ns >= FINE_INTERVAL.as_nanos() as u64
            && !turn.shared.presence.any_loading(turn.aside)
        {
            for hardware in gpus.iter_mut() {
                if rules.readable().any(|gpu| gpu.0 == hardware.gpu.id.0) {
                    hardware.drain(turn.shared);
                }
            }
            read_ns = clock::now_ns();
        }
        turn.is_quiet()
    }
}

pub struct State {
    pub rules: Rules,
    plan: Plan,
    gpus: Vec<Hardware>,
    kernels: Kernels,
}

impl State {
    pub fn new(plan: Plan) -> Self {
        Self {
            rules: Rules::new(plan),
            plan,
            gpus: Vec::new(),
            kernels: Kernels::default(),
        }
    }

    /// `context` is the current one. A failure is noted.
    pub fn place(&mut self, shared: &Shared, context: Context) -> Option<Place> {
        let setup = &shared.setup;
        let id = setup.cupti.device_id(context).ok().map(GpuId);
        if id.and_then(|id| self.hardware(id)).is_none() {
            match Gpu::of(setup, context).map_err(|error| error.to_string()) {
                Ok(gpu) => self.gpus.push(Hardware::new(gpu)),
                Err(error) if setup.options.gpu_counters => {
                    setup.outbox.note(Notice::CountersFailed { error })
                }
                Err(error) => setup.outbox.note(Notice::SamplingFailed { error }),
            }
        }
        Some(Place {
            gpu: id?,
            context: ContextId(context.0),
            sm_count: self.hardware(id?)?.gpu.sm_count,
        })
    }

    fn hardware(&mut self, gpu: GpuId) -> Option<&mut Hardware> {
        (self.gpus.iter_mut()).find(|hardware| hardware.gpu.id.0 == gpu.0)
    }

    pub fn tell(&mut self, turn: Turn, event: Event) {
        self.follow(turn, event);
        let shared = turn.shared;
        (shared.has_fine_period).store(self.rules.has_fine_period(), SeqCst);
        shared.set_needs(self.rules.needs(shared.scene().window));
    }

    fn follow(&mut self, turn: Turn, event: Event) {
        for action in self.rules.on(event, turn.shared.scene()) {
            if let Some(answer) = self.perform(turn, action) {
                self.follow(turn, answer);
            }
        }
    }

    fn perform(&mut self, turn: Turn, action: Action) -> Option<Event> {
        let Turn { aside, shared, .. } = turn;
        let note = |notice| shared.setup.outbox.note(notice);
        match action {
            Action::Claim {
                gpu,
                context,
                beside_another,
            } => {
                let hardware = self.hardware(gpu)?;
                let claimed = hardware.claim(aside, shared, Context(context.0), beside_another);
                let granted = claimed.map_err(note).is_ok();
                return Some(Event::Claimed { gpu, granted });
            }
            Action::Enable {
                gpu,
                context,
                period,
            } => {
                let is_fine = self.plan.is_fine(period);
                let hardware = self.hardware(gpu)?;
                let outcome = hardware.enable(shared, Context(context.0), period, is_fine);
                return Some(Event::Enabled(gpu, outcome));
            }
            Action::Drain(gpu) => {
                return Some(Event::Drained(gpu, self.hardware(gpu)?.drain(shared)));
            }
            Action::Hold(patience) => {
                shared.set_needs(Needs::Everything);
                // No thread is held unless all had fallen quiet by themselves.
                let limit = turn.within(limits(patience).0);
                let mut is_quiet = reading(turn, &self.rules, &mut self.gpus);
                let quiet = aside.wait_until(limit, &mut is_quiet) && {
                    shared.presence.hold();
                    is_quiet()
                };
                return Some(Event::Held { quiet });
            }
            Action::AwaitKernels(gpu, context, patience) => {
                let (context, limit) = (Context(context.0), turn.within(limits(patience).1));
                let is_quiet = reading(turn, &self.rules, &mut self.gpus);
                let ended =
                    (self.kernels).have_ended(aside, &shared.setup, context, limit, is_quiet);
                let quiet = turn.is_quiet();
                return Some(Event::Waited { gpu, ended, quiet });
            }
            Action::Disable(gpu) => {
                let limit = turn.within(limits(Patience::Last).1);
                aside.wait_until(limit, || self.kernels.is_out_of_driver());
                self.hardware(gpu)?.disable(shared);
            }
            Action::Release => {
                shared.presence.release();
                return Some(Event::Released);
            }
            Action::Leave(gpu, obstacle) => {
                let is_in_time = clock::now_ns() < turn.deadline_ns;
                if !is_in_time || self.hardware(gpu)?.leave(shared) {
                    note(match obstacle {
                        _ if !is_in_time => Notice::SamplerOutOfTime,
                        Obstacle::Threads => Notice::SamplerNotQuiet,
                        Obstacle::Capture => Notice::SamplerInCapture,
                        Obstacle::Kernels => Notice::SamplerBesideKernel,
                    });
                }
            }
            Action::Free(gpu) => self.hardware(gpu)?.free(aside, shared),
            Action::Unsettle => shared.unsettle(),
            Action::Note(Remark::SecondContext(gpu)) => note(Notice::SecondContext {
                gpu: self.hardware(gpu)?.gpu.name.clone(),
            }),
            Action::Note(Remark::KeptRunning(gpu)) => note(Notice::SamplerKept {
                gpu: self.hardware(gpu)?.gpu.name.clone(),
            }),
            Action::Note(Remark::NotRestarted) => note(Notice::SamplerNotRestarted),
            Action::Note(Remark::NeverStarted) => note(Notice::SamplerNeverStarted),
        }
        None
    }
}
