//! A turn, action by action, on hardware that does the worst that is known of it or allowed to it.
//!
//! No wait here has a limit but those that the rules ask for, so a thread that waits for the turn or
//! at a hold gets on only if the rules let it.

use gpuprof_sampler_rules::{Action, Enabled, Ending, Event, Reading, Scene};

use crate::world::{Call, Harm, Kernel, Stage, Turn, World, gpu_of};

/// Takes one rule away, by hiding from the rules what it looks at or dropping what it asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Break {
    Nothing,
    SeeNoCapture,
    SeeNoKernels,
    SeeNoThreads,
    SeeAGpuPerContext,
    NeverHold,
    NeverRelease,
    WaitForEver,
    AlwaysDeinitialize,
    NeverDrainAtReload,
    ForgetExit,
}

impl World {
    fn tell(&mut self, event: Event, broken: Break) {
        let scene = Scene {
            capturing: self.scene().capturing && broken != Break::SeeNoCapture,
            ..self.scene()
        };
        let event = match (event, broken) {
            (Event::Reload, Break::NeverDrainAtReload) => return,
            (Event::Ending(_), Break::ForgetExit) => Event::Ending(Ending::MayGoOn),
            _ => event,
        };
        let actions = self.rules.on(event, scene);
        let turn = self.turn.as_mut().expect("events are told in a turn");
        turn.actions.extend(actions.into_iter().rev());
    }

    pub fn begin_turn(&mut self, thread: Option<usize>, event: Event, broken: Break) {
        self.turn = Some(Turn {
            thread,
            event,
            actions: Vec::new(),
            disabling: None,
        });
        self.tell(event, broken);
        self.go_on(broken);
    }

    /// The answers that the next action can get now. There are none while it blocks.
    pub fn answers(&self, broken: Break) -> Vec<Option<Event>> {
        let Some(turn) = &self.turn else {
            return Vec::new();
        };
        if let Some(context) = turn.disabling {
            let blocks = self.contexts[context].running.is_some()
                || self.others().any(|thread| thread.is_in_driver());
            return Vec::from_iter((!blocks).then_some(None));
        }
        let quiet =
            broken == Break::SeeNoThreads || !self.others().any(|thread| thread.is_marked());
        let events = match *turn.actions.last().expect("a finished turn has ended") {
            Action::Claim { gpu, .. } => {
                Vec::from([true, false].map(|granted| Event::Claimed { gpu, granted }))
            }
            Action::Enable { gpu, .. } => vec![Event::Enabled(gpu, Enabled::Yes)],
            Action::Drain(gpu) => {
                let overflow = Reading::Overflow { lasted_long: true };
                let readings = [
                    Some(Reading::Normal),
                    (!self.has_overflowed).then_some(overflow),
                ];
                let readings = readings.into_iter().flatten();
                readings
                    .map(|reading| Event::Drained(gpu, reading))
                    .collect()
            }
            // A thread that is outside may have left too lately to count as quiet.
            Action::Hold(_) => vec![Event::Held { quiet }, Event::Held { quiet: false }],
            Action::AwaitKernels(gpu, context, _) => {
                let ended =
                    self.contexts[context.0].running.is_none() || broken == Break::SeeNoKernels;
                let returns = ended || broken != Break::WaitForEver;
                Vec::from_iter(returns.then_some(Event::Waited { gpu, ended, quiet }))
            }
            Action::Release => vec![Event::Released],
            _ => return vec![None],
        };
        events.into_iter().map(Some).collect()
    }

    pub fn step_turn(&mut self, answer: Option<Event>, broken: Break) {
        let turn = self.turn.as_mut().expect("only a turn has steps");
        if let Some(context) = turn.disabling.take() {
            let context = &mut self.contexts[context];
            (context.sampler, context.has_stale_samples) = (None, false);
            context.has_overflowed = false;
        } else if let Some(action) = turn.actions.pop() {
            self.perform(action, answer, broken);
        }
        answer
            .into_iter()
            .for_each(|event| self.tell(event, broken));
        self.go_on(broken);
    }

    fn perform(&mut self, action: Action, answer: Option<Event>, broken: Break) {
        let takes_hardware = matches!(
            action,
            Action::Claim { .. } | Action::AwaitKernels(..) | Action::Disable(_)
        );
        self.suffer(
            Harm::RuinedCapture,
            takes_hardware && self.open_captures != 0,
        );
        self.suffer(Harm::CuptiAfterExit, self.has_exited);
        match action {
            Action::Claim { beside_another, .. } => {
                let deinitializes = !beside_another || broken == Break::AlwaysDeinitialize;
                let is_sampling = self
                    .contexts
                    .iter()
                    .any(|context| context.sampler.is_some());
                self.suffer(
                    Harm::DeinitializedBesideSampler,
                    deinitializes && is_sampling,
                );
            }
            Action::Enable { gpu, context, .. } => {
                let mut sampled = (0..)
                    .zip(self.contexts)
                    .filter(|(_, other)| other.sampler.is_some());
                let is_second = sampled.any(|(other, _)| gpu_of(other) == gpu_of(context.0));
                self.suffer(Harm::SecondSampler, is_second);
                self.context(context).sampler = Some(gpu);
            }
            Action::Drain(gpu) => {
                let context = self.sampled_context(gpu).expect("it is enabled");
                self.contexts[context].has_stale_samples = false;
                let overflows = answer != Some(Event::Drained(gpu, Reading::Normal));
                self.contexts[context].has_overflowed |= overflows;
                self.has_overflowed |= overflows;
            }
            Action::Disable(gpu) => {
                let context = self.sampled_context(gpu).expect("it is enabled");
                self.suffer(
                    Harm::StopBesideKernel,
                    self.contexts[context].running.is_some(),
                );
                self.turn.as_mut().expect("this is a turn").disabling = Some(context);
            }
            Action::Hold(_) => self.is_held = broken != Break::NeverHold,
            Action::Release => self.is_held &= broken == Break::NeverRelease,
            Action::Unsettle => self.unsettle(),
            Action::AwaitKernels(..) | Action::Leave(..) | Action::Free(_) | Action::Note(_) => {}
        }
    }

    /// Takes the steps that no other thread can tell from the one before, and ends a finished turn.
    fn go_on(&mut self, broken: Break) {
        let turn = self.turn.as_ref().expect("this is a turn");
        let is_unseen = |action: &Action| {
            use Action::*;
            matches!(action, Release | Leave(..) | Free(_) | Unsettle | Note(_))
        };
        if turn.disabling.is_none() && turn.actions.last().is_some_and(is_unseen) {
            return self.step_turn(self.answers(broken)[0], broken);
        }
        let is_done = |turn: &mut Turn| turn.actions.is_empty() && turn.disabling.is_none();
        let Some(Turn { thread, event, .. }) = self.turn.take_if(is_done) else {
            return;
        };
        match (event, thread) {
            (Event::Capture, _) => self.counted_captures += 1,
            (Event::Launch(place, _), Some(thread)) => {
                self.threads[thread].settled[place.context.0] =
                    !self.rules.watches_launches(self.scene());
            }
            (Event::Ending(_), _) => {
                self.has_exited |= self.threads[0].stage == Stage::Ending(Call::Exit);
                self.threads[0].stage = Stage::Outside;
            }
            _ => {}
        }
        let Some(thread) = thread else { return };
        let stage = &mut self.threads[thread].stage;
        *stage = match *stage {
            Stage::Joining(call) => Stage::Joined(call),
            Stage::Joined(call) => Stage::Entering(call),
            Stage::Telling(call) => Stage::InDriver(call),
            Stage::InDriver(Call::Destroy(context)) => Stage::Destroying(context),
            _ => Stage::Outside,
        };
    }

    /// Whether a thread that waits for the turn, or at a hold, might wait for ever.
    pub fn is_stuck(&self, broken: Break) -> bool {
        let will_end = |kernel| kernel != Kernel::Endless;
        match self.turn {
            None => self.is_held,
            Some(_) => {
                self.answers(broken).is_empty()
                    && !(self.contexts.iter()).any(|context| context.running.is_some_and(will_end))
            }
        }
    }
}
