//! Host code: stacks, ranges and samples.

use gpuprof_record::{ThreadId, ThreadState};

use crate::ids::{FrameId, ProcessId, RangeId, StackId, Text};
use crate::latencies::Latencies;

/// The function of a sample that fell there.
pub const LINUX_KERNEL: &str = "[Linux kernel]";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// Demangled; `IMAGE+0xADDRESS` where there is no symbol.
    pub function: Text,
    pub file: Option<Text>,
    pub line: Option<u32>,
    /// The path of the executable or library.
    pub image: Option<Text>,
    pub kind: FrameKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameKind {
    Native,
    /// Inlined into the frame before it.
    Inlined,
    Python,
    /// Native code with no symbol.
    Unnamed,
}

impl Frame {
    /// Without a native function's scope and parameters. Python's `f.<locals>.g` has neither.
    pub fn short_name(&self) -> String {
        match self.kind {
            FrameKind::Native | FrameKind::Inlined => crate::names::function_name(&self.function),
            FrameKind::Python | FrameKind::Unnamed => self.function.to_string(),
        }
    }

    /// The image's file name, or nothing.
    pub fn image_name(&self) -> &str {
        crate::names::file_name(self.image.as_deref().unwrap_or_default())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stack {
    /// Outermost first, without the frames of CUDA, CUPTI, gpuprof and the Python interpreter.
    pub frames: Vec<FrameId>,
    /// The innermost frame before any was folded away: where a host sample really fell.
    pub leaf: Option<FrameId>,
    /// Outer frames are missing.
    pub truncated: bool,
    /// How many of the outermost `frames` belong to another thread, which waited for this one.
    pub borrowed: usize,
}

/// An NVTX range within the ranges that enclose it, over all processes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub parent: Option<RangeId>,
    pub domain: Option<Text>,
    pub name: Text,
    /// How often it was entered, and the host time spent in it, while its launches were recorded.
    pub spans: u64,
    pub host_ns: u64,
    pub latencies: Latencies,
    /// Spans may be missing from those three.
    pub partial: bool,
}

/// The host samples of one thread with one stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostTotal {
    pub process: ProcessId,
    pub thread: ThreadId,
    pub state: ThreadState,
    pub stack: StackId,
    pub samples: u64,
    pub time_ns: u64,
}
