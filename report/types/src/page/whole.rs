//! The page of a profile.

use std::collections::BTreeMap;

use serde::Serialize;

use super::code::{KernelCode, SourceFile};
use super::flame::Flames;
use super::pictures::{Activity, HeatMap};
use super::places::{Places, StackTree};
use super::steps::{LateGrid, StepPictures};
use super::timeline::Timeline;
use crate::report::Report;

#[derive(Debug, Serialize)]
pub struct Page {
    /// With every kernel, since findings and pictures lead to any of them.
    #[serde(flatten)]
    pub report: Report,
    pub filter: Option<Filter>,
    /// One for each of the report's kernels.
    pub code: Vec<KernelCode>,
    pub files: Vec<SourceFile>,
    pub stacks: StackTree,
    pub places: Places,
    /// One for each of the report's GPUs.
    pub activity: Vec<Activity>,
    pub heat_map: Option<HeatMap>,
    /// `None` for a run with no loop.
    pub steps: Option<StepPictures>,
    pub late_grid: Option<LateGrid>,
    /// Why a frame of host code may have no line.
    pub no_line_note: &'static str,
    /// Each stall reason in plain words.
    pub stall_words: BTreeMap<&'static str, &'static str>,
    /// This and the next are large, so the page unpacks them only for their views.
    #[serde(skip)]
    pub flames: Flames,
    #[serde(skip)]
    pub timeline: Timeline,
}

/// What `--kernel` chose.
#[derive(Debug, Serialize)]
pub struct Filter {
    pub kernels: Vec<u32>,
    pub note: String,
}
