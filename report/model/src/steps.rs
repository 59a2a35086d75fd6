//! The steps of a program's loops, and the phases that they make up.

use std::ops::Range;

use gpuprof_terms::IdleCause;

use crate::floors::Floors;
use crate::idle::{IdleRow, Usage};
use crate::ids::{GpuId, ProcessId, ShapeId, SiteId, StackId, Text};
use crate::work::WorkTotal;

/// Empty for a run with no loop.
#[derive(Clone, Debug, Default)]
pub struct Steps {
    /// By process and GPU. Only those with a phase are here.
    pub loops: Vec<Loop>,
    /// In the order of their first steps. Users count them from 1.
    pub phases: Vec<Phase>,
    /// From the first kernel to the first steady step, the stretch before each later phase, and steps that compile.
    pub warm_up: Totals,
    /// The rest of the work in no phase, such as a short evaluation or a step that is cut off.
    pub between: Totals,
}

impl Steps {
    /// The position of the phase with the most steady time.
    pub fn main_phase(&self) -> Option<usize> {
        (0..self.phases.len()).max_by_key(|&at| self.phases[at].time_ns)
    }
}

/// The steps that one process made on one GPU.
#[derive(Clone, Debug)]
pub struct Loop {
    pub process: ProcessId,
    pub gpu: GpuId,
    /// The ranges that mark them. `None` if they were inferred.
    pub mark: Option<Text>,
    /// It has too many steps, and these are the first.
    pub is_partial: bool,
    /// In time order. They overlap neither on the GPU nor on the host.
    pub steps: Vec<Step>,
}

/// A kernel belongs to the step that launched it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// When its first kernel began.
    pub start_ns: u64,
    /// When the next step's first kernel began, or else when its own last one ended.
    pub end_ns: u64,
    /// When its first launch call began.
    pub host_start_ns: u64,
    /// When the next step's did, or else when its own last one returned.
    pub host_end_ns: u64,
    /// As users see it: its mark's, or else its position in the loop, from 0.
    pub number: u32,
    /// Of kernels.
    pub launches: u32,
    /// A position in [`Steps::phases`]. `None` for warm-up and for a step like no other.
    pub phase: Option<u16>,
    /// It lasts up to a next step, so its time is whole. Only such steps are in a phase's figures.
    pub timed: bool,
    /// It is in its phase's totals: it is timed, and was not held up by compilation.
    pub summed: bool,
}

impl Step {
    pub fn span(&self) -> Range<u64> {
        self.start_ns..self.end_ns
    }

    pub fn host_span(&self) -> Range<u64> {
        self.host_start_ns..self.host_end_ns
    }

    pub fn duration_ns(&self) -> u64 {
        self.end_ns.saturating_sub(self.start_ns)
    }
}

/// Steady steps that are alike, over all the loops that make them.
#[derive(Clone, Debug, Default)]
pub struct Phase {
    /// As users see it: its position in the whole profile, from 1, also under a cut.
    pub number: u32,
    /// The most that one loop has.
    pub steps: u64,
    /// The usual number of kernels, on one GPU.
    pub launches_per_step: u64,
    /// These three are over the timed steps of all loops.
    pub median_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
    /// The summed steps of all loops, and their time. Divide `totals` by the first for a step on one GPU.
    pub summed_steps: u64,
    pub time_ns: u64,
    pub totals: Totals,
    pub last: LastSteps,
    /// From its first step's start to its last one's end. Phases may take turns.
    pub span: Range<u64>,
    /// A step of about the median time.
    pub typical: StepAt,
    /// Slowest first.
    pub slow: Vec<SlowStep>,
    /// How many steps were slow, of which `slow` has the slowest.
    pub slow_count: u64,
    /// `None` with no summed step, or if kernels ran one at a time.
    pub floors: Option<Floors>,
}

/// Steps that have no next one to be timed by, although all of their work is known.
#[derive(Clone, Debug, Default)]
pub struct LastSteps {
    pub count: u64,
    pub work: Vec<WorkTotal>,
}

impl Phase {
    /// That of its summed and its last steps, and how many those are. A trace often has only three.
    pub fn whole_work(&self) -> (Vec<WorkTotal>, u64) {
        let work = [&self.totals.work[..], &self.last.work].concat();
        (work, (self.summed_steps + self.last.count).max(1))
    }

    /// Of its summed steps.
    pub fn mean_ns(&self) -> u64 {
        self.time_ns / self.summed_steps.max(1)
    }
}

/// Positions in [`Steps::loops`] and in that loop's steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StepAt {
    pub of_loop: usize,
    pub step: usize,
}

impl std::ops::Index<StepAt> for Steps {
    type Output = Step;

    fn index(&self, at: StepAt) -> &Step {
        &self.loops[at.of_loop].steps[at.step]
    }
}

/// What the profile sums for the whole run, for a part of it.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// Timed work alone.
    pub work: Vec<WorkTotal>,
    pub calls: Vec<CallTotal>,
    /// Summed over GPUs.
    pub usage: Usage,
    /// Longest first.
    pub idle: Vec<IdleRow>,
    /// The part of [`Usage::idle_for_host_ns`] by which each GPU's few longest gaps exceed the next.
    pub one_off_host_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallTotal {
    pub site: SiteId,
    pub calls: u64,
    pub host_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SlowStep {
    pub at: StepAt,
    /// What grew most beside the phase's other steps. `None` if nothing was seen to.
    pub difference: Option<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub what: Grown,
    pub stack: Option<StackId>,
    /// Its time in this step, and on average in the others.
    pub time_ns: u64,
    pub usual_ns: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grown {
    Idle(IdleCause),
    /// One kernel or kind of transfer, named by its heaviest shape.
    Work {
        shape: ShapeId,
        count: u64,
        usual_count: f64,
    },
}
