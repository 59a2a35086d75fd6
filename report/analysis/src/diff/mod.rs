//! Two profiles compared: what changed beyond the noise, and whether that is a regression.

mod alignment;
mod builds;
mod change;
mod compared;
mod headline;
mod kernels;
mod lines;
mod overlap;
mod pairing;
mod report;
mod settings;
mod steps;
mod warnings;

use gpuprof_model::{Profile, Transfer, Work};

pub use change::Change;
use change::Estimate;
pub use compared::Diff;
pub use gpuprof_report_types::diff::{Gate, LineMatch, Outcome, Trend};
pub use kernels::{KernelDiff, KernelSide};
pub use lines::{LineDiff, Part, StallDiff};
pub use report::report;
pub use settings::{LEAST_KERNEL_SHARE, Settings};

#[derive(Debug, thiserror::Error)]
pub enum Incomparable {
    #[error("cannot compare: the {side} profile has no timed kernel launch; `{command}` says why")]
    NoKernels { side: &'static str, command: String },
    #[error(
        "cannot compare by step: the {side} profile has no steady steps. Record more of them, mark each with an NVTX range, or use --per-launch"
    )]
    NoSteps { side: &'static str },
}

pub fn compare<'a>(
    old: &'a Profile,
    new: &'a Profile,
    settings: Settings,
) -> Result<Diff<'a>, Incomparable> {
    for (side, profile) in [("old", old), ("new", new)] {
        if profile.kernel_time_ns() == 0 {
            return Err(Incomparable::NoKernels {
                side,
                command: crate::command::report_command(profile),
            });
        }
        if settings.per_step && profile.steps.phases.is_empty() {
            return Err(Incomparable::NoSteps { side });
        }
    }
    let kernels = kernels::compare(old, new, settings);
    let of_kernels = || kernels.iter().map(KernelDiff::totals);
    let gpu_time = Change::of_totals(of_kernels().chain(transfers(old, new)), settings);
    let mut diff = Diff {
        old,
        new,
        settings,
        gpu_time,
        kernel_time: Change::of_totals(of_kernels(), settings),
        overlap: overlap::compare([old, new], gpu_time, &kernels, settings),
        phases: steps::compare(old, new, settings),
        kernels,
        failed: Vec::new(),
        warnings: Vec::new(),
        outcome: Outcome::NoRegression,
    };
    diff.failed = failed(&diff);
    let is_whole = warnings::is_whole(old, new) && warnings::is_whole(new, old);
    if !diff.failed.is_empty() {
        diff.outcome = Outcome::Regression;
    } else if !is_whole || settings.per_step && diff.misses_main_phase() {
        diff.outcome = Outcome::CannotCompare;
    }
    diff.warnings = warnings::of(&diff);
    Ok(diff)
}

fn failed(diff: &Diff) -> Vec<Gate> {
    // Work that is missing from the old profile would pass for a rise.
    let totals_count = !diff.settings.per_step && warnings::is_whole(diff.old, diff.new);
    let rose = |total: Option<Change>| {
        totals_count && total.is_some_and(|total| total.regressed(diff.settings.threshold))
    };
    let gates = [
        (Gate::StepTime, diff.phases.iter().any(|own| own.regressed)),
        (Gate::GpuTime, rose(Some(diff.gpu_time))),
        (Gate::KernelTime, rose(Some(diff.kernel_time))),
        (Gate::BusyTime, rose(diff.overlap.busy)),
        (
            Gate::ExposedCommunication,
            rose(diff.overlap.significant_exposure()),
        ),
        (
            Gate::KernelMean,
            diff.kernels.iter().any(|own| own.regressed),
        ),
    ];
    let failed = gates.into_iter().filter(|&(_, failed)| failed);
    failed.map(|(gate, _)| gate).collect()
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
