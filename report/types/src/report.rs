//! The report's sections.

use std::sync::Arc;

use serde::Serialize;

use crate::callers::CallSite;
use crate::communication::Communication;
use crate::counters::GpuCounters;
use crate::findings::Finding;
use crate::host::{HostFunction, Wait, WaitingLine};
use crate::idle::{Idle, IdleGroup};
use crate::kernel::Kernel;
use crate::memory::Memory;
use crate::operators::{Operator, OperatorCoverage};
use crate::phases::{Phase, Steady};
use crate::ranks::{RankComparison, RankTotal};
use crate::run::{Gpu, Note, Process, Sampling, Selection};
use crate::stacks::Stacks;
use crate::status::{Failure, Status};
use crate::summary::{Summary, Verdict};
use crate::work::{Range, Transfer};

pub const SCHEMA: u32 = 1;

/// What `gpuprof report --format json` prints. null means not measured, never zero. Fields are only
/// ever added, so a reader must ignore those it does not know. Times are nanoseconds, on an axis that
/// starts with the earliest process. Lists come heaviest first, and whole.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(title = "gpuprof report"))]
pub struct Report {
    #[cfg_attr(feature = "schema", schemars(extend("const" = SCHEMA)))]
    pub schema: u32,
    /// Errors that left a context unusable: the first of each process, the earliest first.
    pub failures: Vec<Failure>,
    pub selection: Selection,
    /// The wall-clock time of the axis's zero.
    pub start_unix_ns: u64,
    /// The recorded time: the run, its capture windows or the selected range.
    pub wall_ns: u64,
    /// How far times on different hosts may be off from each other.
    pub clock_error_ns: Option<u64>,
    pub summary: Summary,
    /// That of the phase with the most steady time. With no phase, the whole run's.
    pub verdict: Option<Verdict>,
    pub steady: Steady,
    /// In time order. Empty for a run with no loop.
    pub phases: Vec<Phase>,
    /// Everything missing, lost or distorted, with its cure.
    pub notes: Vec<Note>,
    /// What the job was doing when a signal ended it.
    pub status: Option<Status>,
    /// Those of the same phase as the verdict. At most five, the largest stake first.
    pub findings: Vec<Finding>,
    /// Set where the main kernel's stalls can give no finding, so that silence is not a clean bill.
    pub not_judged: Option<String>,
    /// By rank, host and start.
    pub processes: Vec<Process>,
    /// The GPUs that did work.
    pub gpus: Vec<Gpu>,
    /// With --gpu-counters.
    pub gpu_counters: Option<Vec<GpuCounters>>,
    pub sampling: Sampling,
    /// A row for each build of each symbol. With --kernel, only those that match.
    pub kernels: Vec<Kernel>,
    /// Copies, memsets and migrations.
    pub transfers: Vec<Transfer>,
    /// null without communication kernels or copies between GPUs.
    pub communication: Option<Communication>,
    /// GPU work by the line of host code that caused it.
    pub call_sites: Vec<CallSite>,
    /// GPU work by PyTorch operator.
    pub operators: Vec<Operator>,
    /// Null without operators' ranges, or without GPU work.
    pub operator_coverage: Option<OperatorCoverage>,
    /// NVTX ranges, as a tree. A range's figures include those of the deeper ranges after it.
    pub ranges: Vec<Range>,
    /// null where allocations were not followed, as in an older profile or a trace.
    pub memory: Option<Memory>,
    /// Self samples of running host threads.
    pub host: Vec<HostFunction>,
    /// GPU idle time, by what the host was doing.
    pub idle: Vec<Idle>,
    /// The same time with a row for each cause, and for each function of the host's own code.
    pub idle_causes: Vec<IdleGroup>,
    /// The same time with a row for each cause and function.
    pub idle_functions: Vec<IdleGroup>,
    /// Host time in syncs and copy calls.
    pub waits: Vec<Wait>,
    /// The same time by the line that made the calls.
    pub waiting_lines: Vec<WaitingLine>,
    /// Rising.
    pub ranks: Vec<RankTotal>,
    /// The rank that the others wait for; in a job with no straggler, the one with the most
    /// compute_ns. null where the slowness moves, or the ranks cannot be compared.
    pub slowest_rank: Option<u32>,
    /// Set where two ranks or more launched kernels.
    pub rank_comparison: Option<RankComparison>,
    #[serde(skip)]
    pub stacks: Arc<Stacks>,
}
