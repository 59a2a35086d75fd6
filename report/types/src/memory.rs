//! The memory that the program got from the driver, and who holds it.

use serde::Serialize;

use crate::stacks::Stack;

/// Of the whole run, whatever part of it is selected. Bytes are those that the program asked for.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Memory {
    /// On the GPUs, with managed memory.
    #[serde(flatten)]
    pub device: MemoryUse,
    /// Host memory that the driver pinned.
    pub pinned_host: MemoryUse,
    /// Each process's memory on each GPU, and its pinned host memory. The highest peak first.
    pub spaces: Vec<MemorySpace>,
    /// Device memory by the pool or library that asked for it. Empty where none is known.
    pub owners: Vec<MemoryOwner>,
    /// The latest first.
    pub failures: Vec<FailedAllocation>,
    /// How to read the figures.
    pub remarks: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MemoryUse {
    /// The most that was held at once. With several processes or GPUs, the sum of their peaks.
    pub peak_bytes: u64,
    /// What was still held at the end, or is now in a job that is running.
    pub live_bytes: u64,
    /// What the program never freed, and the destruction of its context did.
    pub left_to_context_bytes: u64,
    /// Summed over the sites that grow. null without steps.
    pub growth_bytes_per_step: Option<u64>,
    /// A row for each stack and kind of memory.
    pub sites: Vec<MemorySite>,
    /// The same with a row for each line of the program's own code.
    pub lines: Vec<MemoryLine>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MemorySite {
    pub stack: Stack,
    #[serde(flatten)]
    pub line: MemoryLine,
}

/// Summed over processes and GPUs.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MemoryLine {
    /// That of the call site.
    pub label: String,
    /// plain, pitched, managed, stream-ordered, virtual, pinned or registered.
    pub kind: &'static str,
    /// The pool or library that called the driver, such as "PyTorch's pool" or "NCCL".
    pub owner: Option<&'static str>,
    pub live_bytes: u64,
    pub live_allocations: u64,
    /// What it held at the peak. These add up to peak_bytes.
    pub at_peak_bytes: u64,
    pub left_to_context_bytes: u64,
    /// 0 unless it rises all through the steady steps. null without steps.
    pub growth_bytes_per_step: Option<u64>,
    /// All that it was given, freed or not.
    pub allocations: u64,
    pub allocated_bytes: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MemorySpace {
    /// The label of the process.
    pub process: String,
    pub pid: u32,
    pub rank: Option<u32>,
    /// Such as "GPU 0" or "pinned host". A GPU that did no work is "device N", as the process counts.
    pub place: String,
    pub peak_bytes: u64,
    /// When it was first reached.
    pub peak_ns: Option<u64>,
    pub live_bytes: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MemoryOwner {
    /// "other" for all that has no known owner.
    pub name: &'static str,
    /// It hands pieces out by itself, and keeps what they give back.
    pub is_pool: bool,
    pub at_peak_bytes: u64,
    pub live_bytes: u64,
}

/// The last that failed from one stack of one process.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FailedAllocation {
    pub bytes: u64,
    pub stack: Stack,
    /// That of the call site.
    pub label: String,
    pub kind: &'static str,
    pub owner: Option<&'static str>,
    /// Such as CUDA_ERROR_OUT_OF_MEMORY.
    pub error: String,
    pub out_of_memory: bool,
    /// As in spaces.
    pub process: String,
    pub place: String,
    pub time_ns: u64,
    /// What the process held in that place then.
    pub held_bytes: u64,
    /// How often that stack failed.
    pub count: u64,
    /// The labels of its frames, innermost first, without the system's.
    #[serde(skip)]
    pub frames: Vec<String>,
}
