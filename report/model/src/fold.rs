//! Which frames a reader does not want to see.

use crate::host::{Frame, FrameKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Program,
    Python,
    /// The driver, the runtime, CUPTI, or gpuprof.
    Cuda,
    /// What nvcc puts between a `<<<…>>>` launch and the runtime.
    LaunchStub,
    Interpreter,
    /// The C library and its like.
    System,
}

const CUDA_IMAGES: &[&str] = &[
    "libcuda.so",
    "libcudart.",
    "libcudart-",
    "libcupti",
    "libgpuprof",
    "libnvidia-",
    "libnvperf",
];
const CUDA_FUNCTIONS: &[&str] = &[
    "libcudart_static_",
    "__cudart",
    "cudart::",
    "__cudaLaunch",
    "__cudaGetKernel",
    "__cudaPopCall",
    "__cudaPushCall",
];
const INTERPRETER_IMAGES: &[&str] = &["python", "libpython", "_ctypes.", "libffi"];
const SYSTEM_IMAGES: &[&str] = &[
    "libc.so",
    "libc-",
    "libpthread",
    "libdl",
    "librt",
    "libm.so",
    "ld-linux",
    "libstdc++",
    "libgcc_s",
    "[vdso]",
    "linux-vdso",
];

pub fn role(frame: &Frame) -> Role {
    let image_in = |prefixes: &[&str]| {
        prefixes
            .iter()
            .any(|prefix| frame.image_name().starts_with(prefix))
    };
    let function = frame
        .function
        .strip_prefix("cudaError ")
        .unwrap_or(&frame.function);
    // A runtime that is linked statically is in the program's own image.
    let runtime_api = function
        .strip_prefix("cuda")
        .is_some_and(|rest| RUNTIME_VERBS.iter().any(|verb| rest.starts_with(verb)));
    if frame.kind == FrameKind::Python {
        Role::Python
    } else if function.contains("__device_stub__") {
        Role::LaunchStub
    } else if image_in(CUDA_IMAGES)
        || runtime_api
        || CUDA_FUNCTIONS
            .iter()
            .any(|prefix| function.starts_with(prefix))
    {
        Role::Cuda
    } else if image_in(INTERPRETER_IMAGES) {
        Role::Interpreter
    } else if image_in(SYSTEM_IMAGES) || function == "_start" {
        Role::System
    } else {
        Role::Program
    }
}

const RUNTIME_VERBS: &[&str] = &[
    "LaunchKernel",
    "LaunchCooperativeKernel",
    "Memcpy",
    "Memset",
    "Malloc",
    "Free",
    "HostAlloc",
    "HostRegister",
    "MemPrefetch",
    "GraphLaunch",
    "GraphInstantiate",
    "DeviceSynchronize",
    "StreamSynchronize",
    "EventSynchronize",
];

/// Whether to keep each frame of a stack, outermost first.
pub fn kept(frames: &[(&Frame, Role)]) -> Vec<bool> {
    let has_python = frames.iter().any(|&(_, role)| role == Role::Python);
    let mut in_cuda = false;
    let mut keep: Vec<bool> = frames
        .iter()
        .map(|&(frame, role)| {
            // What the driver calls belongs to it, unless it calls back into the program.
            in_cuda = match role {
                Role::Cuda | Role::LaunchStub => true,
                Role::System => in_cuda,
                _ => in_cuda && frame.kind == FrameKind::Unnamed,
            };
            !(in_cuda || has_python && role == Role::Interpreter)
        })
        .collect();
    for (index, pair) in frames.windows(2).enumerate() {
        // The stub is called by a host function with the kernel's own name.
        if pair[1].1 == Role::LaunchStub
            && pair[1]
                .0
                .function
                .contains(crate::names::base_name(&pair[0].0.function))
        {
            keep[index] = false;
        }
    }
    keep
}
