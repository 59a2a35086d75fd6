//! How each rank's time divides, and how long it waited for the others.

use crate::ids::{ProcessId, StackId};

/// Why the wait inside some communication kernels is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unmatched {
    /// They are sends and receives, in which one rank may wait for any other.
    PointToPoint,
    /// No communicator is known, and the ranks do not all run the same sequence.
    UnlikeSequences,
    /// The ranks of a communicator have other collectives on record, and no numbers to pair them by.
    UnlikeRecords,
    /// No other rank of their communicator is in the profile.
    Alone,
}

/// A rank, as seen on its busiest GPU in the process that launched the most.
#[derive(Clone, Debug)]
pub struct RankTime {
    pub rank: u32,
    pub process: ProcessId,
    /// In MPI calls, and in collectives before the last rank arrived. `None` if neither is measured.
    pub waiting_ns: Option<u64>,
    /// Time in MPI calls that no sample stands for: the thread was in the kernel, or had no CPU.
    pub unsampled_mpi_ns: u64,
    /// The host time in `whole` of an MPI program that no sample stands for. It may have been waiting.
    pub unseen_ns: u64,
    /// What a host sample usually stands for. 0 without any.
    pub sample_ns: u64,
    /// Its threads were sampled running and blocked, so where no sample is they had no CPU.
    pub sees_all_states: bool,
    pub unmatched: Vec<Unmatched>,
    /// From its first GPU work to its last, or to the end of its last wait.
    pub whole: Split,
    /// Its steady steps.
    pub steps: Vec<Split>,
}

/// A stretch of one rank's time. What the three parts leave is host work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Split {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// The GPU did other work than communication.
    pub computing_ns: u64,
    /// The rank waited for others, and no kernel of its own computed.
    pub waiting_ns: u64,
    /// The rest of the exposed communication.
    pub communicating_ns: u64,
    /// Whether host samples went into `waiting_ns`, which is then no more exact than they are.
    pub is_sampled: bool,
    /// That of [`crate::Step`], and whether that is timed.
    pub number: u32,
    pub timed: bool,
    /// Equal where the same kernels ran with the same grids.
    pub work: u64,
    /// Its last collective that was matched: the same number on all the ranks that took part.
    pub meeting: Option<u64>,
    /// The samples that were taken with the GPU idle, outside MPI calls and syncs.
    pub host: Vec<(StackId, u64)>,
}

impl Split {
    pub fn host_ns(&self) -> u64 {
        let parts = [self.computing_ns, self.waiting_ns, self.communicating_ns];
        (self.duration_ns).saturating_sub(gpuprof_terms::sum::total(parts))
    }
}
