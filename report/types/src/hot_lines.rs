//! The lines to change.

use gpuprof_terms::Share;
use serde::Serialize;

use crate::lines::Stalls;
use crate::shared::Text;

/// A line of the user's own code, with all that it is to blame for through one call in the kernel.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BlamedLine {
    pub file: Text,
    pub line: u32,
    /// The place, and for an inlined line the outermost of the user's lines too.
    pub label: String,
    pub text: Option<String>,
    /// Where it has no text: the PTX of its hottest instruction.
    pub ptx: Option<String>,
    /// Those that it caused, or without causes_known those that fell here.
    pub samples: u64,
    pub share: Share,
    /// A model shared out over a tenth of them, so the interval holds only the error of counting.
    pub estimated: bool,
    pub stalls: Stalls,
    /// Where its hottest code is inlined from a library's header.
    pub header: Option<HeaderLine>,
    /// Which lines wait for it, in words.
    pub explanation: Option<String>,
    /// The places that hold the same pipe, and that the samples do not tell from this one.
    pub indistinct_from: Vec<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HeaderLine {
    pub file: Text,
    pub line: u32,
    pub place: String,
    pub text: Option<String>,
}
