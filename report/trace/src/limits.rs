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
/// Operators and annotations that differ in name, shapes or what is around them. A trace with more first
/// loses the numbers in its annotations, and then its shapes.
pub const RANGES: usize = 200_000;
/// Distinct names, kernel configurations, call sites or stack frames, each.
pub const DISTINCT: usize = 4_000_000;
