//! The errors after which a context is unusable, and which every later call returns again.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sticky {
    /// The `CUresult`.
    pub code: u32,
    /// After `CUDA_ERROR_`.
    pub name: &'static str,
    pub meaning: &'static str,
    /// A kernel's own code causes it, rather than the hardware or another process.
    pub is_kernels_fault: bool,
}

#[rustfmt::skip]
const ERRORS: [(u32, &str, &str, bool); 15] = [
    (214, "ECC_UNCORRECTABLE", "the GPU's memory had an error that could not be corrected", false),
    (220, "NVLINK_UNCORRECTABLE", "an NVLink had an error that could not be corrected", false),
    (226, "CONTAINED", "the GPU contained a fault, such as a bad access to a peer's memory", false),
    (700, "ILLEGAL_ADDRESS", "a kernel accessed an illegal address", true),
    (702, "LAUNCH_TIMEOUT", "a kernel ran for longer than the GPU's watchdog allows", true),
    (710, "ASSERT", "an assertion failed in a kernel", true),
    (714, "HARDWARE_STACK_ERROR", "a kernel overran or corrupted its stack", true),
    (715, "ILLEGAL_INSTRUCTION", "a kernel ran an illegal instruction", true),
    (716, "MISALIGNED_ADDRESS", "a kernel accessed a misaligned address", true),
    (717, "INVALID_ADDRESS_SPACE", "a kernel used an address in the wrong address space", true),
    (718, "INVALID_PC", "a kernel jumped to an invalid address", true),
    (719, "LAUNCH_FAILED", "a kernel raised an exception", true),
    (721, "TENSOR_MEMORY_LEAK", "a kernel ended without freeing its tensor memory", true),
    (810, "MPS_CLIENT_TERMINATED", "the MPS server terminated this client", false),
    (911, "EXTERNAL_DEVICE", "a device outside CUDA reported an error", false),
];

impl Sticky {
    pub fn of(code: u32) -> Option<Self> {
        let &(code, name, meaning, is_kernels_fault) = ERRORS.iter().find(|row| row.0 == code)?;
        Some(Self {
            code,
            name,
            meaning,
            is_kernels_fault,
        })
    }
}
