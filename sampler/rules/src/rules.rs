//! The state of all samplers of a process, and what each event does to it.

use crate::action::{Action, Needs, Patience, Remark};
use crate::event::{ContextId, Enabled, Ending, Event, GpuId, Place, Scene, Upcoming, Window};
use crate::period::Plan;
use crate::slot::{Due, Phase, Slot};
use crate::stop::{Purpose, Stop};

/// One event and all that follows from it must be done before the next is told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rules {
    plan: Plan,
    slots: Vec<Slot>,
    /// From `Hold` to `Release`.
    stop: Option<Stop>,
    /// A launch could not start a sampler because of a capture, and none has started one since.
    start_deferred: bool,
    exited: bool,
}

impl Rules {
    pub fn new(plan: Plan) -> Self {
        Self {
            plan,
            slots: Vec::new(),
            stop: None,
            start_deferred: false,
            exited: false,
        }
    }

    pub fn on(&mut self, event: Event, scene: Scene) -> Vec<Action> {
        if scene.window == Window::Open && self.stop.is_none() {
            self.call_off_rest();
        }
        let actions = match event {
            Event::Claimed { gpu, granted } => self.claimed(gpu, granted),
            Event::Enabled(gpu, outcome) => self.enabled(gpu, outcome),
            Event::Drained(gpu, reading) => {
                self.slot(gpu)
                    .into_iter()
                    .for_each(|slot| slot.read(reading));
                Vec::new()
            }
            Event::Held { quiet } => self.held(quiet, scene),
            Event::Waited { gpu, ended, quiet } => {
                let slot = self.slots.iter_mut().find(|slot| slot.gpu == gpu);
                (self.stop.as_mut().zip(slot))
                    .map(|(stop, slot)| stop.waited(slot, self.plan, ended, quiet))
                    .unwrap_or_default()
            }
            Event::Released => {
                self.stop = None;
                Vec::new()
            }
            _ if self.exited => Vec::new(),
            Event::Launch(place, launch) => self.launch(place, launch, scene),
            Event::Capture | Event::ThreadEnters => {
                self.slots.iter_mut().for_each(Slot::outgrow);
                self.stop_what_is_due(Patience::Short, scene)
            }
            Event::ThreadWaits => {
                self.start_coarse_from_now();
                self.slots.iter_mut().for_each(Slot::outgrow);
                Vec::new()
            }
            Event::Reload => self.drain_all(),
            Event::ContextEnding(context) => self.context_ending(context),
            Event::ContextGone(context) => self.context_gone(context),
            Event::Round => self.round(scene),
            Event::Ending(ending) => self.ending(ending),
        };
        (self.slots).retain(|slot| slot.phase != Phase::Off || slot.context.is_some());
        actions
    }

    /// If not, launches in a context that has had one need not be told, until `Unsettle`, the end
    /// of a capture or a change of the window.
    pub fn watches_launches(&self, scene: Scene) -> bool {
        let is_watchful = |slot: &Slot| slot.fine.is_some() || slot.due == Due::Now;
        !self.exited && !scene.capturing && self.slots.iter().any(is_watchful)
    }

    /// The samplers that a turn must go on reading while it waits, since no round can.
    pub fn readable(&self) -> impl Iterator<Item = GpuId> {
        let running = self.slots.iter().filter(|slot| slot.phase == Phase::On);
        running.map(|slot| slot.gpu)
    }

    pub fn has_fine_period(&self) -> bool {
        (self.slots.iter()).any(|slot| slot.phase == Phase::On && self.plan.is_fine(slot.period))
    }

    /// Apart from what an open window needs: its launches.
    pub fn needs(&self, window: Window) -> Needs {
        let may_start_fine = true;
        let may_stop = |slot: &Slot| slot.fine.is_some() || slot.due != Due::No;
        if self.exited {
            Needs::Nothing
        } else if self.plan == (Plan::Adaptive { may_start_fine })
            || self.slots.iter().any(may_stop)
        {
            Needs::Everything
        } else if self.slots.iter().any(Slot::is_enabled) {
            Needs::Launches
        } else if window == Window::Over {
            Needs::Nothing
        } else {
            Needs::Captures
        }
    }

    fn slot(&mut self, gpu: GpuId) -> Option<&mut Slot> {
        self.slots.iter_mut().find(|slot| slot.gpu == gpu)
    }

    /// A sampler that is still on as a window opens serves that window too.
    fn call_off_rest(&mut self) {
        let plan = self.plan;
        for slot in (self.slots.iter_mut()).filter(|slot| slot.needs_no_restart(plan)) {
            (slot.due, slot.has_waited) = (Due::No, false);
        }
    }

    fn start_coarse_from_now(&mut self) {
        if let Plan::Adaptive { may_start_fine } = &mut self.plan {
            *may_start_fine = false;
        }
    }

    fn launch(&mut self, place: Place, launch: Upcoming, scene: Scene) -> Vec<Action> {
        for slot in &mut self.slots {
            slot.see_launch(place.context, launch);
        }
        let is_out_of_order = |slot: &Slot| self.plan.is_fine(slot.period) && slot.stream.is_none();
        let mut actions = if self.slots.iter().any(|slot| slot.fine.is_some()) {
            self.begin_stop(Purpose::Glance, Patience::Glance)
        } else if self.slots.iter().any(is_out_of_order) {
            self.stop_what_is_due(Patience::Short, scene)
        } else {
            self.stop_what_is_due(Patience::Long, scene)
        };
        if scene.window == Window::Open {
            actions.extend(self.start(place, launch, scene));
        }
        actions
    }

    /// Only at a launch, since a context that gets no work must not take the GPU from one that does.
    fn start(&mut self, place: Place, launch: Upcoming, scene: Scene) -> Option<Action> {
        let (Place { gpu, context, .. }, plan) = (place, self.plan);
        if let Some(slot) = self.slot(gpu) {
            if plan == Plan::Counters {
                slot.context = Some(context);
            }
            return (slot.phase != Phase::Off && slot.context != Some(context))
                .then_some(Action::Note(Remark::SecondContext(gpu)));
        }
        // Asking whether a GPU is free takes its hardware and gives it back, as stopping does.
        self.start_deferred = scene.capturing;
        if scene.capturing {
            return None;
        }
        let beside_another = self.slots.iter().any(|slot| slot.phase != Phase::Off);
        self.slots.push(Slot::new(place, plan, launch));
        self.start_coarse_from_now();
        Some(Action::Claim {
            gpu,
            context,
            beside_another,
        })
    }

    fn claimed(&mut self, gpu: GpuId, granted: bool) -> Vec<Action> {
        match self.slot(gpu) {
            Some(&mut Slot {
                context: Some(context),
                period,
                ..
            }) if granted => vec![Action::Enable {
                gpu,
                context,
                period,
            }],
            _ => self.enabled(gpu, Enabled::No),
        }
    }

    fn enabled(&mut self, gpu: GpuId, outcome: Enabled) -> Vec<Action> {
        match (self.slot(gpu), outcome) {
            (Some(slot), Enabled::Yes) => slot.phase = Phase::On,
            (Some(slot), Enabled::Broken) => slot.give_up(Phase::Dead),
            (Some(slot), Enabled::No) => slot.give_up(Phase::Off),
            (None, _) => {}
        }
        Vec::from_iter((outcome == Enabled::No).then_some(Action::Free(gpu)))
    }

    fn drain_all(&self) -> Vec<Action> {
        self.readable().map(Action::Drain).collect()
    }

    /// Nothing is stopped here: on a running program that is known to work only inside its calls.
    fn round(&mut self, scene: Scene) -> Vec<Action> {
        let mut actions = self.drain_all();
        for slot in self.slots.iter_mut().filter(|slot| slot.is_enabled()) {
            if slot.due == Due::Later {
                slot.due = Due::Now;
                actions.push(Action::Unsettle);
            } else if slot.due == Due::No
                && (scene.window == Window::Over
                    || scene.window == Window::Resting && !slot.has_waited)
            {
                slot.due = Due::Later;
            }
        }
        actions
    }

    fn stop_what_is_due(&mut self, patience: Patience, scene: Scene) -> Vec<Action> {
        let (purpose, patience) = match scene.window {
            Window::Over => (Purpose::Retire, Patience::Short),
            Window::Resting => (Purpose::Rest, Patience::Short),
            _ => (Purpose::Restart, patience),
        };
        let is_first_try = |slot: &Slot| slot.due == Due::Now && !slot.has_waited;
        if scene.capturing {
            Vec::new()
        } else if self.slots.iter().any(is_first_try) {
            self.begin_stop(purpose, patience)
        } else {
            self.begin_stop(purpose, Patience::None)
        }
    }

    fn begin_stop(&mut self, purpose: Purpose, patience: Patience) -> Vec<Action> {
        let stop = Stop { purpose, patience };
        self.stop = Some(stop).filter(|stop| self.slots.iter().any(|slot| stop.concerns(slot)));
        match self.stop {
            Some(_) => vec![Action::Hold(patience), Action::Release],
            None => Vec::new(),
        }
    }

    fn held(&mut self, quiet: bool, scene: Scene) -> Vec<Action> {
        let Some(stop) = self.stop else {
            return Vec::new();
        };
        (self.slots.iter_mut().filter(|slot| stop.concerns(slot)))
            .flat_map(|slot| stop.held(slot, self.plan, quiet, scene))
            .collect()
    }

    fn context_ending(&mut self, context: ContextId) -> Vec<Action> {
        for slot in &mut self.slots {
            if slot.phase == Phase::Off || self.plan == Plan::Counters {
                slot.context.take_if(|own| *own == context);
            }
        }
        let mut actions = self.begin_stop(Purpose::Destroy(context), Patience::Last);
        actions.push(Action::Unsettle);
        actions
    }

    fn context_gone(&mut self, context: ContextId) -> Vec<Action> {
        let is_gone =
            |slot: &mut Slot| slot.phase == Phase::Abandoned && slot.context == Some(context);
        (self.slots.extract_if(.., is_gone))
            .flat_map(|slot| [Action::Free(slot.gpu), Action::Unsettle])
            .collect()
    }

    fn ending(&mut self, ending: Ending) -> Vec<Action> {
        self.exited = ending == Ending::Final;
        let mut actions = self.drain_all();
        actions.extend(self.begin_stop(Purpose::End, Patience::Last));
        actions.extend((self.start_deferred).then_some(Action::Note(Remark::NeverStarted)));
        actions
    }
}
