//! What a kernel's machine code adds to its samples.

use std::collections::BTreeMap;

use gpuprof_cubin::InstructionKind;
pub use gpuprof_cubin::{Pipe, Variant};

use crate::samples::Samples;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// By offset. They add up to the kernel's samples, but for those at offsets outside the code.
    pub causes: BTreeMap<u64, Cause>,
    /// Every sort of instruction in the code, whether or not it ran.
    pub mix: BTreeMap<Sort, Issued>,
    /// The way to shared memory and L1 was full for at least this many times as long as flawless
    /// accesses would hold it. `None` where they explain it, or global accesses are the slow ones.
    pub slowdown: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sort {
    pub pipe: Pipe,
    pub kind: InstructionKind,
    /// What one thread loads or stores.
    pub bytes: Option<u32>,
    pub variant: Option<Variant>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Issued {
    /// How many the code holds.
    pub instructions: u64,
    /// Their `selected` samples, evened out over each basic block.
    pub samples: f64,
}

/// The samples that one instruction is to blame for.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub sort: Sort,
    /// A position in the kernel's lines.
    pub line: Option<usize>,
    /// Waiting for it to finish.
    pub awaited: Samples,
    /// Its part of the waits for room in its pipe.
    pub queued: Samples,
    /// With the samples that stay where they fell, and its part of `not_selected`.
    pub total: Samples,
}

impl Code {
    /// The issue samples of some instructions.
    pub fn issued(&self, wanted: impl Fn(&Sort) -> bool) -> f64 {
        let parts = self.mix.iter().filter(|(sort, _)| wanted(sort));
        // An empty `sum` is -0.
        parts.fold(0.0, |sum, (_, issued)| sum + issued.samples)
    }

    /// How many such instructions the code holds.
    pub fn holds(&self, wanted: impl Fn(&Sort) -> bool) -> u64 {
        let parts = self.mix.iter().filter(|(sort, _)| wanted(sort));
        parts.map(|(_, issued)| issued.instructions).sum()
    }
}
