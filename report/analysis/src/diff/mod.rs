//! Two profiles compared: what changed beyond the noise, and whether that is a regression.

mod alignment;
mod builds;
mod change;
mod kernels;
mod lines;
mod report;
mod warnings;

use gpuprof_model::{Note, Profile, Transfer, Work};

pub use change::Change;
use change::Estimate;
pub use gpuprof_report_types::diff::{LineMatch, Outcome, Trend};
pub use kernels::{KernelDiff, KernelSide};
pub use lines::{LineDiff, Part, StallDiff};
pub use report::report;

/// A kernel with less of the kernel time than this, in both profiles, is no regression by itself.
pub const LEAST_KERNEL_SHARE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The rise that is tolerated, as a fraction.
    pub threshold: f64,
    /// The runs differ in length on purpose: OLD's totals are scaled to NEW's launch counts.
    pub per_launch: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threshold: 0.05,
            per_launch: false,
        }
    }
}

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

#[derive(Debug, thiserror::Error)]
#[error("cannot compare: the {side} profile has no timed kernel launch; `{command}` says why")]
pub struct NoKernels {
    side: &'static str,
    command: String,
}

pub fn compare<'a>(
    old: &'a Profile,
    new: &'a Profile,
    settings: Settings,
) -> Result<Diff<'a>, NoKernels> {
    for (side, profile) in [("old", old), ("new", new)] {
        if profile.kernel_time_ns() == 0 {
            return Err(NoKernels {
                side,
                command: crate::command::report_command(profile),
            });
        }
    }
    let kernels = kernels::compare(old, new, settings);
    let pairs = kernels.iter().map(|kernel| {
        (
            kernel.old.as_ref().and_then(|side| side.total),
            kernel.new.as_ref().and_then(|side| side.total),
        )
    });
    let of_kernels: Vec<_> = pairs.collect();
    let kernel_time = Change::of_totals(of_kernels.iter().copied(), settings);
    let gpu_time = Change::of_totals(of_kernels.into_iter().chain(transfers(old, new)), settings);
    // Work that is missing from the old profile would pass for a rise.
    let (old_whole, new_whole) = (warnings::is_whole(old), warnings::is_whole(new));
    let total_regressed = old_whole
        && [gpu_time, kernel_time]
            .iter()
            .any(|total| total.regressed(settings.threshold));
    let outcome = match () {
        _ if total_regressed || kernels.iter().any(|kernel| kernel.regressed) => {
            Outcome::Regression
        }
        _ if old_whole && new_whole => Outcome::NoRegression,
        _ => Outcome::CannotCompare,
    };
    let mut diff = Diff {
        old,
        new,
        settings,
        gpu_time,
        kernel_time,
        total_regressed,
        kernels,
        warnings: Vec::new(),
        outcome,
    };
    diff.warnings = warnings::of(&diff);
    Ok(diff)
}

/// The total time of each kind of transfer, old and new.
fn transfers(
    old: &Profile,
    new: &Profile,
) -> impl Iterator<Item = (Option<Estimate>, Option<Estimate>)> {
    let mut kinds = std::collections::BTreeMap::<Transfer, [Vec<_>; 2]>::new();
    for (side, profile) in [old, new].into_iter().enumerate() {
        for work in &profile.work {
            if let Work::Transfer(kind, _) = profile[work.shape].work {
                kinds.entry(kind).or_default()[side].push(work.durations);
            }
        }
    }
    kinds
        .into_values()
        .map(|[old, new]| (Estimate::total(&old), Estimate::total(&new)))
}
