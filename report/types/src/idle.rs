//! Why the GPU sat idle.

use gpuprof_terms::IdleCause;
use serde::Serialize;

use crate::stacks::Stack;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Idle {
    pub cause: IdleCause,
    pub stack: Stack,
    pub idle_ns: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct IdleGroup {
    pub cause: IdleCause,
    /// The cause in words.
    pub label: &'static str,
    /// Its main line of host code, with that function's part unless it is nearly all; may be empty.
    pub place: String,
    pub idle_ns: u64,
    /// Of summary.idle_ns.
    pub share: f64,
    /// That line's position among the frames.
    #[serde(skip)]
    pub frame: Option<u32>,
}
