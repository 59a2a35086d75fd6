//! What to try next.

use serde::Serialize;

use crate::rule::Rule;
use crate::shared::Text;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    pub rule: Rule,
    pub title: &'static str,
    /// at_stake_ns as a fraction of verdict.working_ns.
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 1)))]
    pub share: f64,
    /// The time that the symptom covers, not a promised gain.
    pub at_stake_ns: u64,
    /// The most that a fix could take off a mean step. This and the next two are null outside a phase.
    pub most_gain_ns: Option<u64>,
    /// That, as a fraction of the step.
    #[cfg_attr(feature = "schema", schemars(range(min = 0, max = 1)))]
    pub most_gain_share: Option<f64>,
    /// That as a sentence, with what limits it.
    pub gain: Option<String>,
    /// For people; may be empty.
    pub place: String,
    /// A kernel's id.
    pub kernel: Option<String>,
    /// Set where the place is in host code.
    pub function: Option<Text>,
    pub file: Option<Text>,
    pub line: Option<u32>,
    pub rank: Option<u32>,
    /// Ids of other kernels with the same symptom, whose time is in at_stake_ns.
    pub other_kernels: Vec<String>,
    pub evidence: String,
    pub advice: String,
    /// Where the place is in host code: its position among the frames.
    #[serde(skip)]
    pub frame: Option<u32>,
}
