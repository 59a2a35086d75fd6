//! Communication between GPUs, and how much of it nothing hides.

use serde::Serialize;

use crate::shared::Text;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Communication {
    /// A communication kernel or a copy between GPUs ran. Summed over GPUs; overlaps count once.
    pub time_ns: u64,
    /// The part of that in which no other kernel ran on that GPU.
    pub exposed_ns: u64,
    /// Those two for a mean step of the main phase, on one GPU.
    pub step_time_ns: Option<u64>,
    pub step_exposed_ns: Option<u64>,
    /// Those figures as a sentence.
    pub headline: String,
    /// What the figures leave out.
    pub caveat: Option<String>,
    /// The most exposed first.
    pub collectives: Vec<Collective>,
}

/// The launches of one operation and size, over all ranks.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Collective {
    /// Such as all-reduce or send-recv; `peer copy` for a copy between GPUs.
    pub operation: &'static str,
    /// The kernel's id and name.
    pub kernel: Option<String>,
    pub name: Option<String>,
    /// NCCL's hash or the process group's name, where all ran on the same one.
    pub communicator: Option<Text>,
    /// The size of the communicator.
    pub ranks: Option<u32>,
    /// Of one launch: the larger of a rank's input and output.
    pub bytes: Option<u64>,
    pub launches: u64,
    pub time_ns: u64,
    /// Where several overlap, it goes to the one that began first.
    pub exposed_ns: u64,
    /// Before the last rank arrived.
    pub waiting_ns: Option<u64>,
    /// Bus bandwidth, as nccl-tests defines it, over time_ns less any waiting_ns.
    pub bytes_per_s: Option<f64>,
}
