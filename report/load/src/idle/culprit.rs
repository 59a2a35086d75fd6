//! The outcome of idle blame.

use gpuprof_model::{Activity, IdleCause, Observed, Usage};
use gpuprof_record::{DeviceId, StackId};

use super::trace::{GpuKey, Part};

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
    pub cells: Vec<Cell>,
}

/// A part of a loop, with the position of its process among the traces.
pub type Member = (usize, DeviceId, Part);

/// The time that lies in just these parts.
pub struct Cell {
    /// Rising.
    pub parts: Vec<Member>,
    pub usage: Usage,
    pub rows: Vec<(Culprit, u64)>,
    /// See [`LongGap::for_host_ns`].
    pub longest_for_host_ns: Vec<u64>,
}
