//! Who waits for whom.

use serde::Serialize;

/// A rank's mean step. The parts add up to step_ns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepSplit {
    pub step_ns: u64,
    /// Its GPU did other work than communication.
    pub computing_ns: u64,
    /// It waited for other ranks, and no kernel of its own computed meanwhile.
    pub waiting_ns: u64,
    /// The rest of its exposed communication, with any wait that could not be told from it.
    pub communicating_ns: u64,
    /// Its GPU was idle, and it was in no MPI call.
    pub host_ns: u64,
}

/// Why a rank was late.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum LateCause {
    Host,
    MoreWork,
    SlowerGpu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Slowness {
    /// The same rank or ranks in most steps, or over a run with no steps.
    Always,
    /// One rank, in some steps.
    Sometimes,
    /// Now one rank, now another.
    Moves,
}

/// The slowness that costs the job most.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Straggler {
    pub slowness: Slowness,
    /// null where the slowness moves.
    pub rank: Option<u32>,
    /// How much later than the median rank the last one was: the median over the steps in which it
    /// was last, or without steps, in all.
    pub late_ns: u64,
    pub cause: LateCause,
    /// The host code or kernel that took longer.
    pub place: Option<String>,
    /// That kernel's id.
    pub kernel: Option<String>,
}

/// One rank in one step.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LateStep {
    pub rank: u32,
    /// As in compared_steps.
    pub step: u32,
    /// When the step began on this rank, and how long it took.
    pub start_ns: u64,
    pub step_ns: u64,
    /// The time at stake: how much longer the median rank waited than this one.
    pub late_ns: u64,
    /// No rank that does like work was later.
    pub last: bool,
    pub cause: LateCause,
    /// The host code or kernel that took longer.
    pub place: Option<String>,
    /// That kernel's id.
    pub kernel: Option<String>,
    /// Where the place is in host code: its position among the frames.
    #[serde(skip)]
    pub frame: Option<u32>,
}
