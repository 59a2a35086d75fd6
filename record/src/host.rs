//! Host code: stacks, ranges and samples.

use bincode::{Decode, Encode};

use crate::{ImageId, NameId, PythonCodeId, RangeId, StackId, ThreadId};

/// An executable or shared library.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Image {
    pub id: ImageId,
    pub path: String,
    /// Empty when it has none; then size and time identify the file.
    pub build_id: Vec<u8>,
    pub size_bytes: u64,
    pub modified_unix_ns: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct PythonCode {
    pub id: PythonCodeId,
    pub function: String,
    pub file: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum Frame {
    /// `address` is the one in the ELF file, ready to look up: a return address has had 1 taken off.
    Native { image: ImageId, address: u64 },
    /// `line` is 0 when it is not known.
    Python { code: PythonCodeId, line: u32 },
    /// Code that belongs to no image.
    Unknown,
    /// Somewhere in the Linux kernel.
    Kernel,
    /// gpuprof's own work on a thread of the program's. It is on a stack of gpuprof's, so it has no callers.
    Profiler,
}

/// Native and Python frames in call order. The frames of gpuprof itself are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Stack {
    pub id: StackId,
    /// Outermost first.
    pub frames: Vec<Frame>,
    /// Outer frames are missing: the stack was too deep or could not be unwound further.
    pub truncated: bool,
    /// How many of the outermost frames belong to another thread, which waits for this one. A call
    /// with such a stack has that thread's NVTX ranges too.
    pub borrowed: u32,
}

/// An NVTX range within the ranges that enclose it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Range {
    pub id: RangeId,
    pub parent: Option<RangeId>,
    pub domain: Option<NameId>,
    pub name: NameId,
}

/// One stretch of time in an NVTX range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct RangeSpan {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// The thread that began it.
    pub thread: ThreadId,
    pub range: RangeId,
}

/// Spans that are counted but not on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct RangeTotal {
    pub range: RangeId,
    pub thread: ThreadId,
    pub count: u64,
    pub total_ns: u64,
}

/// Host sampling began.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct HostSampler {
    pub time_ns: u64,
    /// Such as `cycles:u` or `cpu-clock:u`.
    pub event: String,
    /// 0 when samples come every so many events (`--event`). Their `weight_ns` is then 0 too.
    pub frequency_hz: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum ThreadState {
    /// A perf sample: the thread was running in user space.
    Running,
    /// The thread was found waiting in the kernel.
    Blocked,
    /// An imported trace says where the thread was, but not whether it ran.
    Traced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct HostSample {
    pub time_ns: u64,
    /// How much of the thread's time, up to `time_ns`, the sample stands for.
    pub weight_ns: u64,
    pub thread: ThreadId,
    pub state: ThreadState,
    pub stack: StackId,
}

/// Host samples that are counted but not on the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct HostTotal {
    pub thread: ThreadId,
    pub state: ThreadState,
    pub stack: StackId,
    pub count: u64,
    pub weight_ns: u64,
}
