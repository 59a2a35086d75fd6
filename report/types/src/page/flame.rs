//! Flame graphs.

use serde::Serialize;

use super::code::FileLine;

#[derive(Debug, Default, Serialize)]
pub struct Flames {
    /// Shared by all graphs, so that a box can be found again in another.
    pub labels: Vec<FlameLabel>,
    /// One for each mode and each set of the options that make a difference to it.
    pub graphs: Vec<FlameGraph>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct FlameLabel {
    pub name: String,
    pub kind: FlameKind,
    pub detail: String,
    pub kernel: Option<u32>,
    pub place: Option<FileLine>,
    pub frame: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlameKind {
    Native,
    Python,
    Range,
    Kernel,
    DeviceLine,
    Transfer,
    Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlameMode {
    Gpu,
    Host,
    Idle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FlameOption {
    /// Of a stack that has Python frames, only those.
    Python,
    Ranges,
    Blocked,
}

/// Boxes as columns. The root is first, and each box's children follow later, the widest first.
#[derive(Debug, Serialize)]
pub struct FlameGraph {
    pub mode: FlameMode,
    pub options: Vec<FlameOption>,
    /// Set where weights are samples of this event rather than nanoseconds.
    pub event: Option<String>,
    /// Set where narrow boxes are left out.
    pub note: Option<String>,
    pub child_counts: Vec<u32>,
    pub labels: Vec<u32>,
    pub weights: Vec<u64>,
    /// The boxes whose weight was divided by GPU time rather than measured.
    pub estimated: Vec<u32>,
}
