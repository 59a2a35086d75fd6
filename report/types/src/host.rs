//! Where host threads computed, and where they waited for the GPU.

use serde::Serialize;

use crate::shared::Text;
use crate::stacks::Stack;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HostFunction {
    /// `[IMAGE]` for code with no symbol.
    pub function: String,
    /// Short, and distinct among these rows.
    pub label: String,
    pub samples: u64,
    /// null for samples on an event that is not time.
    pub time_ns: Option<u64>,
    /// Of the time of all rows, or else of their samples.
    pub share: f64,
    /// They add up to its samples.
    pub callers: Vec<HostCaller>,
}

/// A function's samples under one chain of callers.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HostCaller {
    /// The nearest callers, innermost first. Empty where none is known.
    pub label: String,
    /// The heaviest of the stacks that differ only inside the function.
    pub stack: Stack,
    pub samples: u64,
    pub time_ns: Option<u64>,
    /// Of the function's time, or else of its samples.
    pub share: f64,
}

/// The calls from one stack. Queued copies are among them, since with pageable memory they block.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Wait {
    pub api: Text,
    pub stack: Stack,
    pub calls: u64,
    pub host_ns: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WaitingLine {
    pub api: Text,
    /// The label of the call site; may be empty.
    pub place: String,
    /// False for queued copies that return at once.
    pub blocks: bool,
    pub calls: u64,
    pub host_ns: u64,
    /// Of the processes' recorded time.
    pub share: f64,
    /// The call site's position among the frames.
    #[serde(skip)]
    pub frame: Option<u32>,
}
