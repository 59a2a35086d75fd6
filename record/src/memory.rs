//! Memory that the program got from the driver. It is summed inside the process, by site, so each
//! record gives a state and not a step, and a later one replaces an earlier one.

use bincode::{Decode, Encode};

use crate::ids::{DeviceId, MemorySiteId, StackId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum MemoryKind {
    Plain,
    Pitched,
    Managed,
    StreamOrdered,
    /// From `cuMemCreate`.
    Virtual,
    /// Host memory that the driver allocated.
    Pinned,
    /// The program's own host memory, which the driver pinned.
    Registered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum MemoryPlace {
    Gpu(DeviceId),
    Host,
}

/// What many allocations have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct MemorySite {
    pub place: MemoryPlace,
    pub kind: MemoryKind,
    pub stack: Option<StackId>,
}

/// What a site holds from this time on. These are in time order. While the timeline is recorded there
/// is one for each change; otherwise only the balances have them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct MemoryLevel {
    pub time_ns: u64,
    pub site: MemorySiteId,
    pub bytes: u64,
}

/// A site's figures since the process began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct MemoryBalance {
    pub live_bytes: u64,
    pub live_allocations: u64,
    /// What it held when its place was fullest.
    pub at_peak_bytes: u64,
    pub allocations: u64,
    pub allocated_bytes: u64,
    /// What the program never freed, and the destruction of a context did.
    pub left_to_context_bytes: u64,
    pub failures: u64,
    pub last_failure: Option<MemoryFailure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct MemoryFailure {
    pub time_ns: u64,
    pub bytes: u64,
    /// What the process held in that place.
    pub held_bytes: u64,
    /// The driver's `CUresult`.
    pub status: u32,
}

/// The sites that have changed since the record before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct MemoryBalances {
    pub sites: Vec<(MemorySiteId, MemoryBalance)>,
    /// When each place was first at its fullest.
    pub peaks_ns: Vec<(MemoryPlace, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum MemoryTracking {
    Began,
    /// The driver's callbacks were turned off for good.
    Ended,
    /// An allocation had no size, as in a replay, so no figure is right.
    Failed,
}
