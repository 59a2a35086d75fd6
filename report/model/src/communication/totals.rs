//! Time in communication, and how much of it nothing hides.

use gpuprof_record::Operation;

use crate::ids::{KernelId, Text};

/// Overlapping work counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exposure {
    /// A communication kernel or a copy between GPUs ran.
    pub time_ns: u64,
    /// The part of that in which no other kernel ran on that GPU.
    pub exposed_ns: u64,
}

impl Exposure {
    pub fn add(&mut self, other: Self) {
        gpuprof_terms::sum::add(&mut self.time_ns, other.time_ns);
        gpuprof_terms::sum::add(&mut self.exposed_ns, other.exposed_ns);
    }
}

/// What many collectives have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CollectiveKind {
    pub operation: Operation,
    /// `None` for copies between GPUs.
    pub kernel: Option<KernelId>,
    /// Of the communicator.
    pub ranks: Option<u32>,
    /// The larger of a rank's input and output.
    pub bytes: Option<u64>,
}

/// The collectives of one kind, over all processes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CollectiveTotal {
    pub kind: CollectiveKind,
    /// Where all of them ran on the same one.
    pub communicator: Option<Text>,
    pub launches: u64,
    /// The sum of their durations.
    pub time_ns: u64,
    /// Where several overlap, it goes to the one that began first.
    pub exposed_ns: u64,
    /// Before the last rank arrived. `None` unless all were matched with those of other ranks.
    pub waiting_ns: Option<u64>,
}

/// Of the work on the timeline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Communication {
    /// Summed over GPUs.
    pub total: Exposure,
    /// For each step of each of the profile's loops. Empty for a loop whose GPU has none.
    pub by_step: Vec<Vec<Exposure>>,
    /// The most exposed first.
    pub collectives: Vec<CollectiveTotal>,
}
