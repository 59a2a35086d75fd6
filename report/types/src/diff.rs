//! Two profiles compared.

use gpuprof_terms::{Category, Share};
use serde::Serialize;

use crate::lines::Place;
use crate::run::Note;

/// What `gpuprof diff --format json` prints. null means not measured, never zero. Fields are only
/// ever added, so a reader must ignore those it does not know.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(title = "gpuprof diff"))]
pub struct Comparison {
    #[cfg_attr(feature = "schema", schemars(extend("const" = crate::report::SCHEMA)))]
    pub schema: u32,
    /// The profile's folders.
    pub old: Vec<String>,
    pub new: Vec<String>,
    /// Both profiles, for people.
    pub title: String,
    pub fail_above_percent: f64,
    /// The old totals are scaled to the new launch counts.
    pub per_launch: bool,
    /// Step times alone decide the outcome.
    pub per_step: bool,
    pub outcome: Outcome,
    /// Empty unless the outcome is a regression.
    pub failed_rules: Vec<Gate>,
    /// The outcome in a word or two.
    pub headline: &'static str,
    /// Why, as a sentence.
    pub reason: String,
    /// What makes the comparison less than it seems.
    pub warnings: Vec<Note>,
    /// Kernels, copies and memsets together.
    pub gpu_time: Change,
    pub kernel_time: Change,
    pub gpu_time_regressed: bool,
    pub kernel_time_regressed: bool,
    /// One of those two totals regressed.
    pub total_regressed: bool,
    /// Overlapping work counts once. Summed over GPUs.
    pub busy_time: Option<Change>,
    pub busy_time_regressed: bool,
    /// Communication with no other kernel running. null also where neither profile has any.
    pub exposed_communication: Option<Change>,
    pub exposed_communication_regressed: bool,
    /// The phases that are in both profiles, in the new one's order.
    pub phases: Vec<PhaseChange>,
    /// Regressions first, then by how much their total time changed.
    pub kernels: Vec<KernelChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    NoRegression,
    Regression,
    // None was found, but data is missing that could hide one.
    CannotCompare,
}

/// A rule that a comparison can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    StepTime,
    GpuTime,
    KernelTime,
    BusyTime,
    ExposedCommunication,
    KernelMean,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PhaseChange {
    /// This and the next are for people.
    pub title: String,
    pub about: String,
    pub old: PhaseSide,
    pub new: PhaseSide,
    /// The median.
    pub step_time: Change,
    pub mean_step_time: Change,
    /// One of those two did. Never without per_step.
    pub regressed: bool,
    pub step_time_regressed: bool,
    pub mean_step_time_regressed: bool,
    /// That with the largest change beyond its noise, in the step's own direction. null if that is a trifle.
    pub changed_category: Option<Category>,
    /// Of a mean step. The largest change first, and those within the noise last.
    pub categories: Vec<CategoryChange>,
    /// The time that the categories count twice, because work runs side by side. null with none.
    pub overlap: Option<Change>,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PhaseSide {
    pub number: u32,
    pub steps: u64,
    pub launches_per_step: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CategoryChange {
    pub category: Category,
    pub label: &'static str,
    pub time: Change,
}

/// no_change is within the noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    Faster,
    NoChange,
    Slower,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    pub old_ns: f64,
    pub new_ns: f64,
    pub rise_ns: f64,
    /// A difference up to this is called no change.
    pub noise_ns: f64,
    /// This and the next are fractions of old_ns.
    pub rise: Option<f64>,
    pub noise: Option<f64>,
    pub trend: Trend,
    /// Such as "+55%" or "no change".
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    New,
    Vanished,
    Matched,
}

/// By number, an inserted line shifts those after it. Nothing is matched where a side has too few
/// samples, no lines, or lines of another kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum LineMatch {
    Text,
    Number,
    Nothing,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KernelChange {
    pub name: String,
    pub symbol: String,
    pub status: Status,
    /// Its own mean did, or that of one of its builds.
    pub regressed: bool,
    /// The builds that are in both profiles, regressions first. Empty where each has only one.
    pub builds: Vec<KernelChange>,
    pub old: Option<KernelSide>,
    pub new: Option<KernelSide>,
    /// Of one launch, if it was timed in both profiles.
    pub mean: Option<Change>,
    /// The largest change first. Empty unless both sides have enough samples.
    pub stalls: Vec<StallChange>,
    pub lines_matched_by: LineMatch,
    /// The lines' shares are of the samples that they cause, not of those that fell on them.
    pub lines_by_cause: bool,
    pub lines: Vec<LineChange>,
}

/// All builds of one symbol in one profile.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KernelSide {
    /// Of the build with the most time.
    pub id: String,
    pub builds: usize,
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
    /// Of the profile's kernel time.
    pub share: f64,
    pub registers: Option<u32>,
    pub debug_info: bool,
}

/// A part of a kernel's samples, and that part of its mean time, which is an estimate.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Part {
    pub old_share: Share,
    pub new_share: Share,
    pub time: Change,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StallChange {
    pub reason: String,
    /// The reason in plain words.
    pub label: String,
    #[serde(flatten)]
    pub part: Part,
}

/// A line with no old place was added or edited, and one with no new place was removed or edited.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineChange {
    pub old: Option<Place>,
    pub new: Option<Place>,
    /// Its place, and what became of it.
    pub label: String,
    pub text: Option<String>,
    #[serde(flatten)]
    pub part: Part,
}
