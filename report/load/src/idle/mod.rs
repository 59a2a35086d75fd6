//! Idle blame: every stretch in which a GPU had no work is charged to one thing.
//!
//! A gap belongs to the thread that launched the work that ended it. Once that launch was made, the
//! rest is latency. Before it, time inside CUDA calls is known exactly, and the remainder is divided
//! among the host samples that fell in it.

mod cells;
mod charge;
mod culprit;
mod ledger;
mod spans;
mod sweep;
mod tally;
mod trace;

use std::collections::BTreeSet;

use rayon::prelude::*;

pub use culprit::{Cell, Culprit, GpuBlame};
pub use trace::{
    CallRef, GpuKey, Lane, LaneKey, LaneKind, OpRef, Part, SiteFacts, Thread, Trace, Watched,
};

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
