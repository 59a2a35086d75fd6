//! How work is spread over the ranks of a job.

use serde::Serialize;

use crate::stragglers::{LateStep, StepSplit, Straggler};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RankTotal {
    pub rank: u32,
    pub launches: u64,
    /// In kernels other than collectives.
    pub compute_ns: u64,
    /// In communication kernels.
    pub collective_ns: u64,
    /// Elapsed host time in MPI calls, from samples.
    pub mpi_ns: Option<u64>,
    /// In MPI calls, and in collective kernels before the last rank arrived. Overlaps count once.
    pub waiting_ns: Option<u64>,
    /// The steps in which the others waited longest for this rank.
    pub steps_last: Option<u64>,
    /// Equal for ranks that do like work, from 0. Only those are compared.
    pub group: Option<u32>,
    pub step: Option<StepSplit>,
}

/// One rank's launches of one kernel.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RankWork {
    pub rank: u32,
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
    /// How far that is above the median rank's. A rank that never ran the kernel counts as zero.
    pub excess_ns: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RankSpread {
    pub min_ns: u64,
    pub median_ns: u64,
    pub max_ns: u64,
    /// The rank with the maximum; the lowest of them on a tie.
    pub max_rank: u32,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RankComparison {
    /// Of compute_ns, over the ranks that launched kernels.
    pub compute: RankSpread,
    pub headline: String,
    /// The figures behind the headline, as a sentence.
    pub figures: String,
    /// The time in collectives and MPI calls, as a sentence.
    pub communication: Option<String>,
    pub straggler: Option<Straggler>,
    /// Why some ranks or kernels were not compared, as sentences.
    pub not_compared: Option<String>,
    /// The numbers of the steps that were compared, rising.
    pub compared_steps: Vec<u32>,
    /// By step and rank. A rank that was not late in a step has no row.
    pub late_steps: Vec<LateStep>,
    /// The largest excess first.
    pub kernels: Vec<KernelSpread>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KernelSpread {
    pub id: String,
    pub name: String,
    pub communication: bool,
    /// How many ranks ran it. The spread is over these.
    pub ranks: u64,
    pub spread: RankSpread,
    /// The largest excess_ns of its ranks: the time at stake.
    pub excess_ns: u64,
}
