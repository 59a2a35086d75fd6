//! One communication kernel or copy between GPUs.

use std::ops::Range;

use gpuprof_model::communication::CollectiveKind;
use gpuprof_model::{GpuId, Operation, Text};

#[derive(Clone, Debug)]
pub struct Exchange {
    /// Empty if it has no times.
    pub span: Range<u64>,
    pub gpu: GpuId,
    pub correlation: u32,
    pub has_call: bool,
    pub kind: CollectiveKind,
    pub communicator: Option<Text>,
    pub sequence: Option<u64>,
    /// The part of it that is exposed, and that no earlier one covers.
    pub exposed_ns: u64,
    pub met: Option<Meeting>,
}

/// What the other ranks' part in a collective tells.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    /// The same on all of them.
    pub id: u64,
    /// From the kernel's start until the last rank arrived.
    pub waiting_ns: u64,
}

impl Exchange {
    pub fn duration_ns(&self) -> u64 {
        self.span.end - self.span.start
    }

    /// All the ranks of a communicator take part.
    pub fn is_collective(&self) -> bool {
        self.kind.operation != Operation::SendRecv
    }

    pub fn waiting(&self) -> Option<Range<u64>> {
        Some(self.span.start..self.span.start + self.met?.waiting_ns)
    }
}
