//! A trace past one of these is refused.

/// The JSON, unpacked.
pub const UNPACKED_BYTES: u64 = 16 << 30;
/// One event, or one other field of the trace, with the white space before it.
pub const VALUE_BYTES: usize = 64 << 20;
/// Lists and objects inside each other.
pub const NESTING: usize = 128;
/// Operators, Python calls, CUDA calls and GPU operations.
pub const EVENTS: usize = 50_000_000;
/// All distinct names, with their shapes.
pub const NAMES_BYTES: usize = 256 << 20;
/// Distinct names, kernel configurations, nested ranges, call sites or stack frames, each.
pub const DISTINCT: usize = 4_000_000;
