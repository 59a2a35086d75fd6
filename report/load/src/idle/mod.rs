//! Idle blame: every stretch in which a GPU had no work is charged to one thing.
//!
//! A gap belongs to the thread that launched the work that ended it. Once that launch was made, the
//! rest is latency. Before it, time inside CUDA calls is known exactly, and the remainder is divided
//! among the host samples that fell in it.

mod charge;
mod ledger;
mod spans;
mod sweep;
mod trace;

use std::collections::BTreeSet;

use gpuprof_model::{Activity, IdleCause, Observed, Usage};
use gpuprof_record::StackId;
use rayon::prelude::*;

pub use trace::{CallRef, GpuKey, LaneKey, LaneKind, SiteFacts, Thread, Trace, Watched};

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

/// `traces` are the processes of one host, sorted.
pub fn blame(traces: &[Trace]) -> Vec<GpuBlame> {
    let gpus: BTreeSet<GpuKey> = traces
        .iter()
        .flat_map(|trace| trace.gpus.values().copied())
        .collect();
    gpus.into_par_iter()
        .map(|gpu| sweep::sweep(traces, gpu))
        .collect()
}
