//! The pictures of steps, and of ranks against steps.

use serde::Serialize;

use super::places::Lead;
use super::timeline::Timeline;
use crate::stragglers::LateCause;

/// One step on one GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct StepPlace {
    pub number: u32,
    pub gpu: u32,
    pub start_ns: u64,
    pub duration_ns: u64,
}

#[derive(Debug, Serialize)]
pub struct StepPictures {
    pub chart: StepChart,
    /// One for each of the report's phases.
    pub phases: Vec<PhasePictures>,
    /// Much of the kernel time is in no phase, so the whole run's kernels are listed too.
    pub has_much_work_apart: bool,
}

#[derive(Debug, Serialize)]
pub struct StepChart {
    /// The number of the first step in each column.
    pub columns: Vec<u32>,
    /// By column. Where phases take turns, a column has a bar for each.
    pub bars: Vec<StepBar>,
    /// What a bar stands for, where that is more than one step.
    pub note: Option<String>,
}

/// Neighbouring steps of one phase, on all GPUs.
#[derive(Debug, Serialize)]
pub struct StepBar {
    pub column: u32,
    /// A position in the report's phases.
    pub phase: Option<u16>,
    pub first_step: u32,
    pub last_step: u32,
    /// Otherwise no step follows, and the time ends with the last kernel.
    pub is_whole: bool,
    pub median_ns: u64,
    pub longest: StepPlace,
}

#[derive(Debug, Serialize)]
pub struct PhasePictures {
    pub typical: StepPlace,
    /// That step alone, as one group of lanes.
    pub excerpt: Timeline,
    /// This and the next go row by row with the phase's lists of those names.
    pub findings: Vec<Lead>,
    pub slow_steps: Vec<SlowLead>,
}

#[derive(Debug, Serialize)]
pub struct SlowLead {
    pub step: StepPlace,
    pub frame: Option<u32>,
}

/// Ranks against steps. Both are bundled where there are many.
#[derive(Debug, Serialize)]
pub struct LateGrid {
    /// The first and last rank of each row, and the first and last step of each column.
    pub rows: Vec<(u32, u32)>,
    pub columns: Vec<(u32, u32)>,
    /// Only those in which a rank was late, by row and column.
    pub cells: Vec<LateCell>,
    /// A cell with this much at stake has the full colour.
    pub full_ns: u64,
    pub note: String,
    /// The most at stake first.
    pub causes: Vec<LateTotal>,
    /// How many there are, of which `causes` has the first.
    pub cause_count: usize,
}

#[derive(Debug, Serialize)]
pub struct LateCell {
    pub row: u32,
    pub column: u32,
    /// In a mean step of the column, for the row's latest rank in each.
    pub at_stake_ns: u64,
    pub worst: Lateness,
}

/// One rank in one step.
#[derive(Debug, Serialize)]
pub struct Lateness {
    pub rank: u32,
    pub step: StepPlace,
    pub late_ns: u64,
    pub last: bool,
    pub cause: LateCause,
    pub frame: Option<u32>,
    pub kernel: Option<u32>,
}

/// The steps in which one rank was late for one reason.
#[derive(Debug, Serialize)]
pub struct LateTotal {
    pub steps: u64,
    pub at_stake_ns: u64,
    pub worst: Lateness,
}
