//! What ran on the GPU, and the calls that put it there.

use bincode::{Decode, Encode};

use crate::{CubinCrc, DeviceId, NameId, RangeId, ShapeId, SiteId, StackId, ThreadId};

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Device {
    pub id: DeviceId,
    pub name: String,
    pub uuid: [u8; 16],
    /// Major and minor.
    pub compute_capability: (u32, u32),
    pub sm_count: u32,
    pub clock_khz: u32,
    pub memory_bytes: u64,
    pub memory_bandwidth_kb_per_s: u64,
    pub max_warps_per_sm: u32,
    pub max_blocks_per_sm: u32,
    pub registers_per_sm: u32,
    pub shared_bytes_per_sm: u32,
}

/// One build of device code.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Module {
    pub crc: CubinCrc,
    /// Built with debug info, and so without the optimizer.
    pub debug_info: bool,
    /// That debug info is there because gpuprof forced it.
    pub debug_forced: bool,
}

/// What a driver call is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum CallKind {
    Launch,
    GraphLaunch,
    /// A copy or memset that is queued. With pageable memory it may still block.
    AsyncCopy,
    BlockingCopy,
    Sync,
    /// Allocating, freeing or registering memory.
    Allocation,
    /// Loading, compiling, linking or unloading code.
    Jit,
    /// Creating or destroying a context.
    Context,
    /// Building a graph: a captured launch, instantiation, upload.
    GraphBuild,
    /// Not a call: time that gpuprof held the thread, to set up the sampler.
    Profiler,
}

/// Where calls come from: everything that many calls have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Site {
    pub thread: ThreadId,
    /// The driver function.
    pub api: NameId,
    pub kind: CallKind,
    pub stack: Option<StackId>,
    /// The innermost open NVTX range.
    pub range: Option<RangeId>,
    /// For work in a graph: the stack that captured its node, beside the one that launched the graph.
    pub captured_by: Option<StackId>,
}

/// One driver call on the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Call {
    pub start_ns: u64,
    pub duration_ns: u64,
    pub correlation: u32,
    pub site: SiteId,
}

/// Everything that many GPU operations have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Shape {
    pub device: DeviceId,
    pub stream: u32,
    pub work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum Work {
    Kernel(Kernel),
    Copy {
        direction: Direction,
        pageable: bool,
        bytes: u64,
    },
    Memset {
        bytes: u64,
    },
    /// Unified memory moved by the driver.
    Migration {
        direction: Direction,
        bytes: u64,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Kernel {
    /// The mangled name.
    pub symbol: NameId,
    /// `None` when it is not known which of the loaded builds ran.
    pub build: Option<CubinCrc>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub registers: u32,
    /// Static plus dynamic, per block.
    pub shared_bytes: u32,
    pub local_bytes_per_thread: u32,
    pub in_graph: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum Direction {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    PeerToPeer,
    HostToHost,
    Unknown,
}

/// One kernel, copy, memset or migration on the GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Op {
    /// For an untimed operation, when its call began or else when it was delivered.
    pub start_ns: u64,
    /// `None` when CUPTI gave zero, reversed or impossible times: it counts, but not in timings.
    pub duration_ns: Option<u64>,
    /// That of the [`Call`] that caused it.
    pub correlation: u32,
    pub shape: ShapeId,
    /// The site of that call, where it was seen.
    pub site: Option<SiteId>,
}

/// Operations that are counted but not on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub struct OpTotal {
    pub shape: ShapeId,
    pub site: Option<SiteId>,
    /// Includes `untimed`.
    pub count: u64,
    pub untimed: u64,
    pub total_ns: u64,
    /// `u64::MAX` when none was timed.
    pub min_ns: u64,
    pub max_ns: u64,
    pub sum_of_squares_ns2: f64,
}

/// Calls that are counted but not on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct CallTotal {
    pub site: SiteId,
    pub count: u64,
    pub total_ns: u64,
}

/// The PC sampler was enabled for a context, or its period was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Sampler {
    pub time_ns: u64,
    pub device: DeviceId,
    pub device_uuid: [u8; 16],
    /// Kernels run one at a time, and samples name their launch (`--exact`).
    pub serialized: bool,
    /// Each SM is sampled once in 2^period cycles.
    pub period: u8,
}

/// PC samples, summed since the previous batch.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct PcBatch {
    /// When they were delivered, which may be long after they were taken.
    pub time_ns: u64,
    pub device: DeviceId,
    /// A sample of this batch stands for 2^period cycles.
    pub period: u8,
    /// Samples that the hardware dropped.
    pub dropped: u64,
    /// Samples in the driver's own kernels, which have no PC.
    pub non_user: u64,
    pub pcs: Vec<PcCount>,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct PcCount {
    pub cubin: CubinCrc,
    pub function: NameId,
    /// From the start of the function.
    pub offset: u64,
    /// In serialized mode, the site of the launch that was sampled.
    pub site: Option<SiteId>,
    /// Samples by stall reason, named like `long_scoreboard`. They add up to the PC's samples.
    pub stalls: Vec<(NameId, u64)>,
}
