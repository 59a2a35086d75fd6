//! GPU work by kind of transfer, by operator and by range.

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
pub struct Operator {
    /// Such as aten::addmm.
    pub name: String,
    /// Kernels and transfers.
    pub operations: u64,
    pub gpu_time_ns: Option<u64>,
    /// Of the time of all kernels and transfers.
    pub share: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Range {
    pub name: String,
    /// How many numbered names the row groups under their stem.
    pub names: usize,
    pub domain: Option<String>,
    pub parent: Option<String>,
    pub depth: usize,
    /// How often it was entered and left.
    pub count: u64,
    /// This row is the rest of a range that outlived the one that it began in.
    pub continued: bool,
    pub host_ns: Option<u64>,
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
