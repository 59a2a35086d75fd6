//! What a comparison found, in the model's terms.

use gpuprof_model::{Note, Profile};
use gpuprof_report_types::diff::Outcome;

use super::change::Change;
use super::kernels::KernelDiff;
use super::settings::Settings;

#[derive(Clone, Debug)]
pub struct Diff<'a> {
    pub old: &'a Profile,
    pub new: &'a Profile,
    pub settings: Settings,
    /// Kernels, copies and memsets together.
    pub gpu_time: Change,
    pub kernel_time: Change,
    /// One of those two totals regressed.
    pub total_regressed: bool,
    /// Regressions first, then by how much their total time changed.
    pub kernels: Vec<KernelDiff<'a>>,
    pub warnings: Vec<Note>,
    pub outcome: Outcome,
}
