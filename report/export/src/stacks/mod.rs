//! Stacks from host frames through a kernel to its lines, with GPU time and PC samples.

mod device;
mod host;
mod owners;
mod shares;

use std::io;

pub use device::DeviceFrame;
use gpuprof_analysis::{self as analysis, Caller};
use gpuprof_cubin::Cubin;
use gpuprof_model::names::file_name;
use gpuprof_model::{Frame, Kernel, KernelId, Profile, StackId};
use gpuprof_terms::order::Order;
pub use host::{missing, sample_frames};
pub use owners::Owner;

/// What the numbers of stacks count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    GpuTimeNs,
    Samples,
    /// The time of running host threads, or their samples on an event that is not time.
    Host,
    /// Device bytes that are live at the end.
    Memory,
}

impl Weight {
    pub fn is_of_kernels(self) -> bool {
        matches!(self, Self::GpuTimeNs | Self::Samples)
    }
}

pub struct Stack<'a> {
    pub host: Option<StackId>,
    pub owner: Owner,
    pub kernel: &'a Kernel,
    /// Outermost first. Empty for what has no line.
    pub device: &'a [DeviceFrame<'a>],
    pub gpu_time_ns: u64,
    pub samples: u64,
}

/// Times add up to each caller's GPU time, and samples to each line's. Stacks have owners only `by_owner`.
pub fn each(
    profile: &Profile,
    by_owner: bool,
    mut visit: impl FnMut(Stack) -> io::Result<()>,
) -> io::Result<()> {
    let callers = match by_owner {
        true => owners::callers(profile),
        false => Vec::from_iter((analysis::callers(profile).into_iter()).map(|all| (vec![], all))),
    };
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
            let (owners, callers) = &callers[id.index()];
            let owner = |at: usize| owners.get(at).copied().flatten();
            let is_sampled =
                |at| owner(at).is_some_and(|own| profile.sampling.samplers.contains(&own.0));
            let callers = match &callers[..] {
                [] => &unknown[..],
                known => known,
            };
            let chains = device::chains(kernel, cubin.as_ref());
            shares::divide(
                kernel,
                callers,
                is_sampled,
                |at, line, gpu_time_ns, samples| {
                    visit(Stack {
                        // The line that captured a graph's node says more than the one that replays them all.
                        host: callers[at].captured_by.or(callers[at].stack),
                        owner: owner(at),
                        kernel,
                        device: chains.get(line).map_or(&[], Vec::as_slice),
                        gpu_time_ns,
                        samples,
                    })
                },
            )?;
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
