//! Stacks from host frames through a kernel to its lines, with GPU time and PC samples.

mod device;
mod shares;

use std::io;

pub use device::DeviceFrame;
use gpuprof_analysis::{self as analysis, Caller};
use gpuprof_cubin::Cubin;
use gpuprof_model::names::file_name;
use gpuprof_model::{Frame, Kernel, KernelId, Profile, StackId};
use gpuprof_terms::order::Order;

pub struct Stack<'a> {
    pub host: Option<StackId>,
    pub kernel: &'a Kernel,
    /// Outermost first. Empty for what has no line.
    pub device: &'a [DeviceFrame<'a>],
    pub gpu_time_ns: u64,
    pub samples: u64,
}

impl Stack<'_> {
    /// A frame to put outermost, which says what the host frames lack.
    pub fn missing(&self, profile: &Profile) -> Option<&'static str> {
        match self.host.map(|stack| &profile[stack]) {
            Some(stack) if stack.frames.is_empty() => Some("[no host stack]"),
            Some(stack) => stack.truncated.then_some("[outer frames missing]"),
            None => Some("[no host stack]"),
        }
    }
}

/// Times add up to each caller's GPU time, and samples to each line's.
pub fn each(profile: &Profile, mut visit: impl FnMut(Stack) -> io::Result<()>) -> io::Result<()> {
    let callers = analysis::callers(profile);
    let mut kernels: Vec<_> = KernelId::all(profile).collect();
    kernels.order_by_key(|(_, kernel)| kernel.build);
    for build in kernels.chunk_by(|a, b| a.1.build == b.1.build) {
        // Without the cubin, inlined frames lack only their functions' names.
        let saved = build
            .iter()
            .filter(|(_, kernel)| !kernel.lines.is_empty())
            .find_map(|(_, kernel)| kernel.cubin.as_ref());
        let bytes = saved.and_then(|saved| saved.read().ok());
        let cubin = bytes.as_deref().and_then(|bytes| Cubin::parse(bytes).ok());
        for &(id, kernel) in build {
            let unknown = [Caller::default()];
            let callers = match &callers[id.index()][..] {
                [] => &unknown[..],
                known => known,
            };
            let chains = device::chains(kernel, cubin.as_ref());
            shares::divide(kernel, callers, |caller, line, gpu_time_ns, samples| {
                visit(Stack {
                    // The line that captured a graph's node says more than the one that replays them all.
                    host: caller.captured_by.or(caller.stack),
                    kernel,
                    device: chains.get(line).map_or(&[], Vec::as_slice),
                    gpu_time_ns,
                    samples,
                })
            })?;
        }
    }
    Ok(())
}

/// Says which figures of the stacks were not measured as they stand, if any.
pub fn estimate(profile: &Profile) -> Option<&'static str> {
    let has_lines = profile
        .kernels
        .iter()
        .any(|kernel| !kernel.lines.is_empty());
    has_lines.then_some(match profile.sampling.serialized {
        true => "The GPU time of a device line is an estimate: its share of the kernel's PC samples.",
        false => "The GPU time of a device line is an estimate: its share of the kernel's PC samples, taken to be the same for every caller.",
    })
}

/// Such as `step (train.py:12)`.
pub fn frame_text(frame: &Frame) -> String {
    let function = frame.short_name();
    match (&frame.file, frame.line) {
        (Some(file), Some(line)) => format!("{function} ({}:{line})", file_name(file)),
        _ => function,
    }
}
