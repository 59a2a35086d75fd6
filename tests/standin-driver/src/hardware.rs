//! The GPU that is imitated.

pub const NAME: &std::ffi::CStr = c"Stand-in GPU";
pub const SM_COUNT: u32 = 132;
pub const CLOCK_KHZ: u32 = 1_980_000;
pub const MEMORY_BYTES: usize = 80 << 30;
