//! Steps, and the phases that they make up.

use serde::Serialize;

use crate::categories::{Categories, CategoryShare};
use crate::findings::Finding;
use crate::stacks::Stack;
use crate::summary::{Bound, Verdict};

/// Steady steps that are alike. Figures for a step are those of one GPU.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Phase {
    /// From 1, as --phase takes it.
    pub number: u32,
    /// It has the most steady time, so the report's verdict and findings are its own.
    pub main: bool,
    /// Without warm-up. With several GPUs, the most that one has.
    pub steps: u64,
    /// The usual number of kernels.
    pub launches_per_step: u64,
    /// From a step's first kernel to the next step's.
    pub step_ns: StepTimes,
    pub bound: Bound,
    /// The step with an infinitely fast host. null with --exact, like the next.
    pub gpu_floor_ns: Option<u64>,
    /// The step with an infinitely fast GPU. null if the host waits for the GPU in a way that was not seen.
    pub host_floor_ns: Option<u64>,
    /// The two floors, as a sentence.
    pub floors: Option<String>,
    pub categories: Categories,
    /// Those with any time, longest first.
    pub category_shares: Vec<CategoryShare>,
    /// The time in a step that the categories count twice, because work runs side by side.
    pub overlap_ns: u64,
    /// The name of the ranges that mark its steps. null where they were inferred.
    pub marked_by: Option<String>,
    pub first_step: u32,
    pub last_step: u32,
    pub start_ns: u64,
    pub end_ns: u64,
    /// The number of a step of about the median time.
    pub typical_step: u32,
    /// Its steps and their times, as a sentence.
    pub about: String,
    /// Over its steps, but for those with no next step and those that compile.
    pub verdict: Verdict,
    pub kernels: Vec<PhaseKernel>,
    /// At most five, the largest stake first.
    pub findings: Vec<Finding>,
    /// How many steps were slow.
    pub slow_step_count: u64,
    /// The slowest of them, slowest first.
    pub slow_steps: Vec<SlowStep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepTimes {
    pub median: u64,
    pub p99: u64,
    pub max: u64,
}

/// One kernel's part in a step.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PhaseKernel {
    /// As in the report's `kernels`.
    pub id: String,
    pub name: String,
    pub time_per_step_ns: u64,
    /// Of the phase's kernel time.
    pub share: f64,
    /// The share of all the kernels that are listed after it.
    pub share_after: f64,
    /// To two decimals.
    pub launches_per_step: f64,
    pub mean_ns: f64,
    /// This and the next two are of the launch configuration with the most time in the phase.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub registers: u32,
    pub grid_varies: bool,
    pub block_varies: bool,
    pub registers_vary: bool,
    pub debug_info: bool,
    pub communication: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SlowStep {
    /// Its number.
    pub step: u32,
    pub step_ns: u64,
    pub start_ns: u64,
    /// Where it was slowest.
    pub rank: Option<u32>,
    /// What grew most: one of the causes of idle time, or `kernel`, `communication`, `copy` or `unknown`.
    pub cause: String,
    /// That, with its figures, in words.
    pub evidence: String,
    /// The line of host code that stands for the stack; may be empty.
    pub place: String,
    /// What the host did meanwhile, or what launched the work.
    pub stack: Stack,
}

/// How steps were found, and what is set apart from the phases.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Steady {
    /// Whether steps were marked, inferred or not found, as a sentence. Empty with no kernel launch.
    pub found: String,
    /// Before each phase, and in steps that compile.
    pub warm_up: Option<SetApart>,
    /// Other GPU work in no phase.
    pub between: Option<SetApart>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SetApart {
    /// On one GPU, on average.
    pub time_ns: u64,
    /// Of kernels, over all GPUs.
    pub launches: u64,
    /// Its largest part: one of the causes of idle time, or `kernel`, `communication` or `copy`.
    pub cause: String,
    /// Its time and its cause, as a sentence.
    pub about: String,
    /// Most of the kernel time is here, so the text shows the whole run's kernels too.
    #[serde(skip)]
    pub has_much_work: bool,
}
