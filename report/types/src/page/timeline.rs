//! Every GPU's and thread's spans.

use gpuprof_terms::Category;
use serde::Serialize;

use super::pictures::Series;

#[derive(Debug, Default, Serialize)]
pub struct Timeline {
    /// What is merged or left out.
    pub remarks: Vec<String>,
    pub end_ns: u64,
    /// From the first GPU work to the last.
    pub work_ns: Option<(u64, u64)>,
    pub labels: Vec<SpanLabel>,
    pub groups: Vec<LaneGroup>,
}

/// A GPU or a thread.
#[derive(Debug, Serialize)]
pub struct LaneGroup {
    pub name: String,
    pub about: String,
    /// Its ranks, or else its processes.
    pub users: String,
    /// Then all that is neither unseen nor in its idle lane is busy.
    pub is_gpu: bool,
    /// The start and end of each stretch that was not observed, and why. They rise and do not overlap.
    pub unseen: Vec<(u64, u64, &'static str)>,
    pub counters: Vec<Series>,
    pub lanes: Vec<Lane>,
}

/// Spans in order of their start, as columns, which pack well. A block of merged spans has a part
/// for each label: neighbours with the block's start and duration.
#[derive(Debug, Serialize)]
pub struct Lane {
    pub name: String,
    pub kind: LaneKind,
    /// Only spans shorter than this are merged.
    pub cell_ns: Option<u64>,
    /// Each start less the one before it.
    pub steps_ns: Vec<u64>,
    pub durations_ns: Vec<u64>,
    pub labels: Vec<u32>,
    /// The members of a part and their time, and zeros for a span. Empty where nothing is merged.
    pub counts: Vec<u64>,
    pub totals_ns: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LaneKind {
    Steps,
    Idle,
    Work,
    Ranges,
    Calls,
    Samples,
}

/// What a span is. Many spans share a label.
#[derive(Debug, Serialize)]
pub struct SpanLabel {
    pub kind: SpanKind,
    pub name: String,
    pub detail: String,
    pub kernel: Option<u32>,
    pub category: Option<Category>,
    /// The frame of its call site.
    pub site: Option<u32>,
    pub stack: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SpanKind {
    Step,
    Kernel,
    Transfer,
    Gap,
    Range,
    Call,
    Wait,
    Running,
    Blocked,
    /// A trace does not say whether the thread ran.
    Traced,
}
