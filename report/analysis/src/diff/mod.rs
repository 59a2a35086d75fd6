//! Two profiles compared: what changed beyond the noise, and whether that is a regression.

mod alignment;
mod builds;
mod change;
mod compared;
mod kernels;
mod lines;
mod report;
mod settings;
mod warnings;

use gpuprof_model::{Profile, Transfer, Work};

pub use change::Change;
use change::Estimate;
pub use compared::Diff;
pub use gpuprof_report_types::diff::{LineMatch, Outcome, Trend};
pub use kernels::{KernelDiff, KernelSide};
pub use lines::{LineDiff, Part, StallDiff};
pub use report::report;
pub use settings::{LEAST_KERNEL_SHARE, Settings};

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
