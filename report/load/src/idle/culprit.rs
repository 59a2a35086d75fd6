//! The outcome of idle blame.

use gpuprof_model::{Activity, IdleCause, Observed, Usage};
use gpuprof_record::StackId;

use super::trace::GpuKey;

/// What idle time is charged to, in the terms of one host's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Culprit {
    /// A position among the traces.
    pub process: usize,
    pub cause: IdleCause,
    pub stack: Option<StackId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LongGap {
    pub duration_ns: u64,
    pub start_ns: u64,
    pub culprit: Culprit,
    pub for_host_ns: u64,
}

pub struct GpuBlame {
    pub gpu: GpuKey,
    pub observed: Observed,
    pub usage: Usage,
    pub activity: Activity,
    pub rows: Vec<(Culprit, u64)>,
    /// Longest first.
    pub longest_gaps: Vec<LongGap>,
}
