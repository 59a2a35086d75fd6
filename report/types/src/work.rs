//! GPU work by kind of transfer and by range.

use serde::Serialize;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Transfer {
    pub kind: String,
    pub count: u64,
    pub bytes: u64,
    pub gpu_time_ns: Option<u64>,
    pub bytes_per_s: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Range {
    pub name: String,
    /// How many numbered names the row groups under their stem.
    pub names: usize,
    pub domain: Option<String>,
    /// PyTorch made it for an operator. The text leaves such ranges to its table of operators.
    pub operator: bool,
    pub parent: Option<String>,
    pub depth: usize,
    /// How often it was entered and left.
    pub count: u64,
    /// This row is the rest of a range that outlived the one that it began in.
    pub continued: bool,
    pub host_ns: Option<u64>,
    /// The median of how long one entry took, start to end. Null where some entries' times are missing.
    pub host_p50_ns: Option<u64>,
    /// The same for the 99th percentile, which of under 100 entries is the slowest.
    pub host_p99_ns: Option<u64>,
    /// Up to five, slowest first, of the entries on the timeline.
    pub slowest: Vec<RangeEntry>,
    /// The first of them in words.
    pub slowest_entry: Option<String>,
    /// Spans are missing from count and host_ns.
    pub partial: bool,
    pub launches: u64,
    pub gpu_time_ns: u64,
    /// The part of gpu_time_ns that other threads launched.
    pub other_threads_ns: u64,
    /// The same in words, if they launched anything.
    pub other_threads: Option<String>,
    /// Of the time of all kernels and transfers.
    pub share: f64,
}

/// One entry into a range.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RangeEntry {
    /// With its number, where the row groups numbered names.
    pub name: String,
    /// The label of its process.
    pub process: String,
    pub start_ns: u64,
    pub duration_ns: u64,
}
