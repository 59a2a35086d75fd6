//! GPU work by PyTorch operator.

use serde::Serialize;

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
    /// This and the fields below need the operators' ranges: --pytorch, or a trace.
    pub forward_ns: Option<u64>,
    pub backward_ns: Option<u64>,
    /// A captured call counts at each replay.
    pub calls: Option<u64>,
    /// With the operators that it calls.
    pub host_ns: Option<u64>,
    /// Of the calls whose shapes give them. A multiplication and an addition are two.
    pub flops: Option<u64>,
    /// Of the calls whose shapes and types give them: each operand read once, and the result written once.
    pub bytes: Option<u64>,
    pub speed: Option<Speed>,
    /// Longest GPU time first.
    pub shapes: Vec<OperatorShape>,
}

/// The calls of one operator in one pass, with the same shapes and arithmetic.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OperatorShape {
    pub name: String,
    /// Those of its tensors, such as "[8, 64] [64, 16]".
    pub shapes: String,
    pub pass: Pass,
    pub calls: Option<u64>,
    pub operations: u64,
    pub gpu_time_ns: Option<u64>,
    /// Of the time of all kernels and transfers.
    pub share: Option<f64>,
    pub flops: Option<u64>,
    pub bytes: Option<u64>,
    pub speed: Option<Speed>,
}

/// Whatever is neither of the other two is forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Pass {
    Forward,
    Backward,
    Optimizer,
}

/// Over the calls whose work and GPU time are both known.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Speed {
    /// The rate that is nearer to its peak, in words.
    pub text: String,
    pub flops_per_s: Option<f64>,
    /// The FLOPs are an upper bound: the shapes do not show a causal mask, or which gradients were wanted.
    pub at_most: bool,
    /// Such as BF16 or TF32, by a trace's types or the kernels' names.
    pub precision: Option<String>,
    /// Of the GPU's peak for that arithmetic. Null unless both are known.
    pub flops_peak_share: Option<f64>,
    pub bytes_per_s: Option<f64>,
    /// Of the GPU's memory bandwidth. Null where that is unknown, or a cache let the rate exceed it.
    pub bytes_peak_share: Option<f64>,
}

/// How much of the time of all kernels and transfers has a speed.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OperatorCoverage {
    /// With known FLOPs.
    pub flops_share: f64,
    /// With known bytes, and no known FLOPs.
    pub bytes_share: f64,
    /// The same in words, with what is missing.
    pub text: String,
}
