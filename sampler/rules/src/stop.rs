//! The one way to stop a sampler: hold the other threads, see that no capture is open, await the
//! kernels, and only then disable.

use crate::action::{Action, Obstacle, Patience, Remark};
use crate::event::{ContextId, Scene};
use crate::period::Plan;
use crate::slot::{Due, Phase, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Restarts a fine sampler, unless its kernels turn out to be short.
    Glance,
    Restart,
    /// The window is over.
    Retire,
    /// The same until the next window, and worth only one try.
    Rest,
    Destroy(ContextId),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stop {
    pub purpose: Purpose,
    pub patience: Patience,
}

impl Stop {
    pub fn concerns(self, slot: &Slot) -> bool {
        slot.is_enabled()
            && match self.purpose {
                Purpose::Glance => slot.fine.is_some() && slot.stream.is_some(),
                Purpose::Restart | Purpose::Retire | Purpose::Rest => slot.due == Due::Now,
                Purpose::Destroy(context) => slot.context == Some(context),
                Purpose::End => true,
            }
    }

    /// The hold is in force.
    pub fn held(self, slot: &mut Slot, plan: Plan, quiet: bool, scene: Scene) -> Vec<Action> {
        if !quiet {
            return self.fail(slot, plan, Obstacle::Threads);
        }
        if scene.capturing {
            return self.fail(slot, plan, Obstacle::Capture);
        }
        match (self.purpose, slot.context) {
            // Disabling adds no wait to the driver's own, and a context that is going takes no event.
            (Purpose::Destroy(_), _) | (_, None) => self.disable(slot, plan),
            (_, Some(context)) => vec![Action::AwaitKernels(slot.gpu, context, self.patience)],
        }
    }

    pub fn waited(&mut self, slot: &mut Slot, plan: Plan, ended: bool, quiet: bool) -> Vec<Action> {
        match (self.purpose, slot.context) {
            _ if !quiet => self.fail(slot, plan, Obstacle::Threads),
            (Purpose::Glance, _) if ended => Vec::new(),
            (Purpose::Glance, Some(context)) => {
                (self.purpose, self.patience) = (Purpose::Restart, Patience::Long);
                vec![Action::AwaitKernels(slot.gpu, context, self.patience)]
            }
            _ if ended => self.disable(slot, plan),
            _ => self.fail(slot, plan, Obstacle::Kernels),
        }
    }

    fn disable(self, slot: &mut Slot, plan: Plan) -> Vec<Action> {
        let gpu = slot.gpu;
        if let (Purpose::Restart, Some(context)) = (self.purpose, slot.context) {
            slot.restart(plan);
            let enable = Action::Enable {
                gpu,
                context,
                period: slot.period,
            };
            return vec![Action::Disable(gpu), enable];
        }
        let mut actions = vec![Action::Disable(gpu), Action::Free(gpu), Action::Unsettle];
        actions.extend(last_remark(slot, plan));
        slot.give_up(Phase::Off);
        slot.context = None;
        actions
    }

    fn fail(self, slot: &mut Slot, plan: Plan, obstacle: Obstacle) -> Vec<Action> {
        if self.purpose == Purpose::Rest && slot.needs_no_restart(plan) {
            (slot.due, slot.has_waited) = (Due::No, true);
            return vec![Action::Note(Remark::KeptRunning(slot.gpu))];
        }
        if !matches!(self.purpose, Purpose::Destroy(_) | Purpose::End) {
            slot.postpone();
            return Vec::new();
        }
        let mut actions = vec![Action::Leave(slot.gpu, obstacle)];
        actions.extend(last_remark(slot, plan));
        if self.purpose != Purpose::End {
            slot.give_up(Phase::Abandoned);
        }
        actions
    }
}

fn last_remark(slot: &Slot, plan: Plan) -> Option<Action> {
    (slot.phase == Phase::Overflowed && plan.is_fine(slot.period))
        .then_some(Action::Note(Remark::NotRestarted))
}
