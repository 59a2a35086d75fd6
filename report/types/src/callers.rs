//! The join of host and GPU: who launched each kernel, and what each line of host code launched.

use serde::Serialize;

use crate::shared::{Shared, Text};
use crate::stacks::{Frame, Stack};

/// The launches of one kernel from one stack.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Caller {
    /// Its call site, and the frames that tell it from the kernel's other callers.
    pub label: String,
    pub stack: Stack,
    /// For a kernel in a graph: the stack that captured it.
    pub captured_by: Option<Stack>,
    pub borrowed: bool,
    pub truncated: bool,
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
    /// Of the kernel's time.
    pub share: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CallSite {
    /// Distinct among the call sites.
    pub label: String,
    pub frame: Option<Shared<Frame>>,
    /// Some of it was launched by another thread while this line waited, as in a backward pass.
    pub borrowed: bool,
    /// Kernels and transfers together.
    pub gpu_time_ns: Option<u64>,
    /// Of the time of all kernels and transfers.
    pub share: Option<f64>,
    pub launches: u64,
    pub transfers: u64,
    pub kernels: Vec<SiteKernel>,
    /// A kernel's samples were divided among its callers by GPU time.
    pub hot_lines_estimated: bool,
    pub hot_lines: Vec<HotLine>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SiteKernel {
    pub id: Text,
    pub name: Text,
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
}

/// A device line, with the GPU time that its samples stand for.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HotLine {
    #[serde(flatten)]
    pub line: Shared<KernelLine>,
    pub gpu_time_ns: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KernelLine {
    /// A kernel's id.
    pub kernel: Text,
    pub file: Text,
    pub line: u32,
    pub place: String,
}
