//! Where in a kernel its samples fell.

use std::sync::Arc;

use gpuprof_terms::{Share, Source};
use serde::{Serialize, Serializer};

use crate::shared::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Source,
    Ptx,
    None,
}

/// Samples by stall reason, heaviest first: see `gpuprof explain`.
#[derive(Debug)]
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "std::collections::BTreeMap<String, u64>")
)]
pub struct Stalls(pub Vec<(Text, u64)>);

impl Stalls {
    pub fn main(&self) -> Option<&str> {
        self.0.first().map(|(reason, _)| &**reason)
    }
}

impl Serialize for Stalls {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.0.iter().map(|(reason, samples)| (reason, samples)))
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Place {
    pub file: Text,
    pub line: u32,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Line {
    /// Spelt as in the cubin.
    pub file: Text,
    pub line: u32,
    /// The calls that it is inlined into, outward.
    pub inlined_at: Vec<Place>,
    /// The innermost of these places in the user's own code, and not in a library's header.
    pub own_place: Place,
    /// File and line, with as much of the path as tells the file from the profile's others.
    pub place: String,
    /// The place, and for an inlined line the kernel's own line too.
    pub label: String,
    pub text: Option<String>,
    /// Where it has no text: the PTX of its hottest instruction.
    pub ptx: Option<String>,
    /// The file changed after the build.
    pub stale: bool,
    /// The samples that fell here.
    pub samples: u64,
    pub share: Share,
    pub stalls: Stalls,
    /// The samples that this line is to blame for. Over a kernel's lines they add up to the same as samples.
    pub caused_samples: Option<u64>,
    pub caused_share: Option<Share>,
    /// Those of caused_samples that a model shared out, such as waits for a full pipe.
    pub caused_estimated_samples: Option<u64>,
    /// They are over a tenth of them.
    pub caused_estimated: bool,
    /// Waits with no cause found, which stay in caused_samples.
    pub cause_not_found_samples: Option<u64>,
    pub waits_for: Vec<Awaited>,
    /// What it waits for, in words, where that explains much of its samples.
    pub explanation: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Awaited {
    pub file: Text,
    pub line: u32,
    pub inlined_at: Vec<Place>,
    pub instruction: &'static str,
    pub samples: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OwnFile {
    pub file: Text,
    /// The file changed after the build.
    pub stale: bool,
    /// Rising.
    pub lines: Vec<OwnLine>,
    /// `None` where the profile has no text.
    #[serde(skip)]
    pub source: Option<Arc<Source>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OwnLine {
    pub line: u32,
    pub samples: u64,
    pub share: Share,
    pub stalls: Stalls,
    pub caused_samples: Option<u64>,
    pub caused_share: Option<Share>,
    pub caused_estimated: bool,
    /// The positions in the kernel's `lines` of those that it sums.
    #[serde(skip)]
    pub parts: Vec<usize>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PtxLine {
    pub line: u32,
    pub text: Option<String>,
    pub samples: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Offset {
    pub offset: u64,
    pub samples: u64,
    pub share: Share,
    pub stalls: Stalls,
}
