//! The pool or library that asked the driver for memory, told from the stack. It moves no byte.

use gpuprof_model::{Frame, FrameKind, MemoryStack, Profile};
use gpuprof_record::MemoryKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub name: &'static str,
    pub is_pool: bool,
}

/// A name, parts of its functions' names, and parts of its images' paths.
type Signs = (&'static str, &'static str, &'static str);

const POOLS: [Signs; 7] = [
    (
        "PyTorch's pool",
        "CUDACachingAllocator CachingHostAllocator",
        "/libc10_cuda",
    ),
    (
        "XLA's pool",
        "BFCAllocator",
        "/xla_cuda_plugin /libtensorflow_framework",
    ),
    (
        "CuPy's pool",
        "",
        "/cupy/cuda/memory. /cupy/cuda/pinned_memory.",
    ),
    (
        "RMM's pool",
        "rmm::mr::pool_memory_resource rmm::mr::arena_memory_resource",
        "",
    ),
    ("CUB's pool", "CachingDeviceAllocator::", ""),
    ("ONNX Runtime's pool", "onnxruntime::BFCArena", ""),
    (
        "PyCUDA's pool",
        "pycuda::memory_pool ::device_pool_allocate ::host_pool_allocate",
        "",
    ),
];
const LIBRARIES: [Signs; 7] = [
    (
        "NCCL",
        "ncclCudaCalloc ncclCudaMalloc ncclCuMem ncclCudaHost ncclMemAlloc ncclComm",
        "/libnccl",
    ),
    ("NVSHMEM", "nvshmemi_", "/libnvshmem"),
    ("MPI", "", "/libmpi /libuct /libucp /libucc"),
    ("cuBLAS", "", "/libcublas"),
    ("cuDNN", "", "/libcudnn"),
    ("cuFFT", "", "/libcufft"),
    ("TensorRT", "", "/libnvinfer"),
];

fn of_frame(frame: &Frame) -> Option<Owner> {
    let holds = |text: &str, parts: &str| parts.split_whitespace().any(|part| text.contains(part));
    // A parameter's type says nothing of whose function it is.
    let function = frame.function.replace("(anonymous namespace)", "");
    let function = function.split('(').next().unwrap_or_default();
    let shows = |(_, functions, images): &Signs| {
        frame.kind != FrameKind::Python && holds(function, functions)
            || holds(frame.image.as_deref().unwrap_or_default(), images)
    };
    let named = |all: &[Signs], is_pool| {
        let name = all.iter().find(|signs| shows(signs))?.0;
        Some(Owner { name, is_pool })
    };
    named(&POOLS, true).or_else(|| named(&LIBRARIES, false))
}

/// The innermost one. A framework that passes each request on to the driver's own pool keeps none.
pub fn owner(profile: &Profile, held: &MemoryStack) -> Option<Owner> {
    let frames = profile.frames_of(held.stack).rev();
    let is_passed_on = matches!(held.kind, MemoryKind::StreamOrdered);
    (frames.filter_map(of_frame).next()).filter(|owner| !(owner.is_pool && is_passed_on))
}
