//! Host code, and where the report's rows lead.

use std::collections::BTreeMap;

use serde::Serialize;

use super::code::FileLine;

/// Host stacks as a tree, since most share their outer frames.
#[derive(Debug, Serialize)]
pub struct StackTree {
    pub frames: Vec<TreeFrame>,
    pub node_parents: Vec<Option<u32>>,
    pub node_frames: Vec<u32>,
    /// The innermost node, the call site's frame, how many outer frames are borrowed, and whether
    /// outer frames are missing.
    pub stacks: Vec<(Option<u32>, Option<u32>, usize, bool)>,
}

#[derive(Debug, Serialize)]
pub struct TreeFrame {
    pub label: String,
    /// The path of its file, or else of its image.
    pub origin: String,
    pub python: bool,
}

#[derive(Debug, Serialize)]
pub struct Places {
    /// By frame.
    pub sites: BTreeMap<u32, Site>,
    /// This and the next three go row by row with the report's lists of those names.
    pub findings: Vec<Lead>,
    pub call_sites: Vec<Option<u32>>,
    pub idle_causes: Vec<Option<u32>>,
    pub waiting_lines: Vec<Option<u32>>,
}

/// A line of host code.
#[derive(Debug, Default, Serialize)]
pub struct Site {
    pub place: Option<FileLine>,
    /// The GPU idle time that is charged to it, by cause.
    pub idle: Vec<(&'static str, u64)>,
    /// The stack through it that has the most time.
    pub stack: Option<u32>,
}

/// Where a finding about the host can be seen.
#[derive(Debug, Default, Serialize)]
pub struct Lead {
    /// The number of the phase that it is about.
    pub phase: Option<u32>,
    pub frame: Option<u32>,
    /// A search of the timeline.
    pub search: Option<String>,
    /// The start and end of a stretch of the timeline, and its GPU.
    pub stretch_ns: Option<(u64, u64)>,
    pub gpu: Option<u32>,
}
