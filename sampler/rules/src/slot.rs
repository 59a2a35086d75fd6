//! One GPU's sampler. There is never a second slot for a GPU, and so never a second sampler.

use crate::event::{ContextId, GpuId, Place, Reading, Stream, Upcoming};
use crate::period::{Fine, Plan};

/// A sampler that overflows this often in quick succession is not restarted again.
const MAX_QUICK_OVERFLOWS: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Not enabled: not yet, or because it was refused.
    Off,
    On,
    Overflowed,
    /// Enabled, but it gives nothing and a restart would not help.
    Dead,
    /// It could not be stopped, and goes with its context.
    Abandoned,
}

/// Whether a launch should try to stop the sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Due {
    No,
    /// From the next round on. That spaces the tries out, and lets unwatched calls end.
    Later,
    Now,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub gpu: GpuId,
    /// `None` for counters that have outlived their context.
    pub context: Option<ContextId>,
    pub phase: Phase,
    pub period: Option<u32>,
    /// Until there is a reason to become coarse.
    pub fine: Option<Fine>,
    /// The stream of all launches so far, if they have had only one. Followed at a fine period.
    pub stream: Option<Stream>,
    pub due: Due,
    /// Only the first try waits, so a kernel that never ends holds the program up once.
    pub has_waited: bool,
    quick_overflows: u8,
}

impl Slot {
    pub fn new(place: Place, plan: Plan, first: Upcoming) -> Self {
        let may_start_fine = true;
        let fine = Fine::for_first(first, place.sm_count)
            .filter(|_| plan == Plan::Adaptive { may_start_fine });
        Self {
            gpu: place.gpu,
            context: Some(place.context),
            phase: Phase::Off,
            period: fine.map(|fine| fine.period).or(plan.usual_period()),
            fine,
            stream: fine.map(|_| first.stream()),
            due: Due::No,
            has_waited: false,
            quick_overflows: 0,
        }
    }

    pub fn is_enabled(&self) -> bool {
        matches!(self.phase, Phase::On | Phase::Overflowed | Phase::Dead)
    }

    pub fn needs_no_restart(&self, plan: Plan) -> bool {
        self.phase == Phase::Dead || self.phase == Phase::On && !plan.is_fine(self.period)
    }

    pub fn see_launch(&mut self, context: ContextId, launch: Upcoming) {
        let is_own = self.context == Some(context);
        self.stream
            .take_if(|stream| !is_own || *stream != launch.stream());
        if !(is_own && self.fine.as_mut().is_some_and(|fine| fine.admits(launch))) {
            self.outgrow();
        }
    }

    /// There is more work than a fine period suits.
    pub fn outgrow(&mut self) {
        if self.fine.take().is_some() {
            self.due = Due::Now;
        }
    }

    pub fn read(&mut self, reading: Reading) {
        match reading {
            Reading::Normal => {}
            Reading::Plenty => self.outgrow(),
            Reading::Overflow { lasted_long } => {
                self.outgrow();
                self.quick_overflows = if lasted_long {
                    0
                } else {
                    self.quick_overflows + 1
                };
                self.phase = Phase::Overflowed;
                if self.quick_overflows > MAX_QUICK_OVERFLOWS {
                    self.give_up(Phase::Dead);
                } else if self.due == Due::No {
                    self.due = Due::Later;
                }
            }
            Reading::Failed => self.give_up(Phase::Dead),
        }
    }

    pub fn give_up(&mut self, phase: Phase) {
        (self.phase, self.fine, self.due) = (phase, None, Due::No);
    }

    pub fn postpone(&mut self) {
        (self.fine, self.due, self.has_waited) = (None, Due::Later, true);
    }

    pub fn restart(&mut self, plan: Plan) {
        self.give_up(Phase::Off);
        (self.period, self.stream) = (plan.period_after(self.period), None);
        self.has_waited = false;
    }
}
