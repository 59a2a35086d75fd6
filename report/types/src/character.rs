//! What kind of kernel it is.

use serde::Serialize;

/// The launch's figures are those of the configuration with the most time.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Character {
    pub occupancy: Option<Occupancy>,
    pub waves: Option<Waves>,
    /// Null where its samples are too few.
    pub issue: Option<IssueRate>,
    /// Of the instructions that it issued, largest first. Empty without its cubin or enough samples.
    pub mix: Vec<PipeShare>,
    /// Whether it has instructions for them. Null where that is not known.
    pub tensor_cores: Option<bool>,
    /// Null without its cubin.
    pub spills: Option<Spills>,
    /// The same in words.
    pub facts: Vec<CharacterFact>,
}

/// Theoretical: worked out from the launch, not measured.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Occupancy {
    pub share: f64,
    pub blocks_per_sm: u64,
    pub warps_per_sm: u64,
    pub max_warps_per_sm: u64,
    /// `registers`, `shared_memory` or `block_size`. Null at 100%.
    pub limit: Option<&'static str>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Waves {
    /// The grid over the blocks that the GPU holds at once.
    pub count: f64,
    pub blocks_per_wave: u64,
    /// In the last wave.
    pub tail_blocks: u64,
    /// The part of the SMs' time with no block, if all blocks take equally long.
    pub tail_idle_share: f64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct IssueRate {
    /// From one instruction of a warp to its next.
    pub cycles_per_instruction: f64,
    /// Instructions a cycle for each scheduler, from 0 to 1, if SMs are as full as the launch allows.
    pub max_rate: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PipeShare {
    pub pipe: &'static str,
    pub label: &'static str,
    pub share: f64,
}

/// Counts of the loads and stores of local memory in its code.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Spills {
    /// At fixed places in the stack frame, as spills are.
    pub spill_instructions: u64,
    /// At addresses that are worked out at run time.
    pub array_instructions: u64,
    /// Of the instructions that it issued, for both together.
    pub issued_share: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CharacterFact {
    pub label: &'static str,
    pub text: String,
}
