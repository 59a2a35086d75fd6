//! A comparison as its views get it, with every label and sentence.

use gpuprof_model::steps::Phase;
use gpuprof_model::{Category, Note, Profile};
use gpuprof_report_types::diff::{
    self as types, CategoryChange, Comparison, Gate, KernelChange, LineChange, PhaseChange,
    PhaseSide, StallChange, Status, Trend,
};
use gpuprof_terms::format::{count, counted, duration, name_list, percent};
use gpuprof_terms::stalls::plain_words;

use super::change::{Change, LEAST_NOISE};
use super::compared::Diff;
use super::headline::headline;
use super::kernels::{KernelDiff, KernelSide};
use super::lines::{LineDiff, Part};
use super::steps::PhaseDiff;
use crate::files::FileLabels;
use crate::lines::place;

/// A category with less of a step's change does not explain it.
const LEAST_PART: f64 = 0.1;

pub fn report(diff: &Diff) -> Comparison {
    let folders = |profile: &Profile| -> Vec<String> {
        profile
            .folders
            .iter()
            .map(|folder| folder.to_string_lossy().into())
            .collect()
    };
    let (old, new) = (folders(diff.old), folders(diff.new));
    let files = [diff.old, diff.new].map(FileLabels::of_kernels);
    // As it was typed, without what the division by 100 added.
    let fail_above_percent = (diff.settings.threshold * 1e8).round() / 1e6;
    let failed = |gate| diff.failed.contains(&gate);
    let warning = |note: &Note| gpuprof_report_types::Note {
        code: note.code.clone(),
        message: note.message.clone(),
        about_others: false,
    };
    let mut comparison = Comparison {
        schema: gpuprof_report_types::SCHEMA,
        title: format!("{} → {}", name_list(&old, 2), name_list(&new, 2)),
        old,
        new,
        fail_above_percent,
        per_launch: diff.settings.per_launch,
        per_step: diff.settings.per_step,
        outcome: diff.outcome,
        failed_rules: diff.failed.clone(),
        headline: "",
        reason: String::new(),
        warnings: diff.warnings.iter().map(warning).collect(),
        gpu_time: change(diff.gpu_time),
        kernel_time: change(diff.kernel_time),
        gpu_time_regressed: failed(Gate::GpuTime),
        kernel_time_regressed: failed(Gate::KernelTime),
        total_regressed: failed(Gate::GpuTime) || failed(Gate::KernelTime),
        busy_time: diff.overlap.busy.map(change),
        busy_time_regressed: failed(Gate::BusyTime),
        exposed_communication: diff.overlap.exposed.map(exposure),
        exposed_communication_regressed: failed(Gate::ExposedCommunication),
        phases: diff.phases.iter().map(|own| phase(diff, own)).collect(),
        kernels: diff.kernels.iter().map(|own| kernel(&files, own)).collect(),
    };
    let means = diff.kernels.iter().flat_map(KernelDiff::regressions);
    let means = means.map(|(name, mean)| format!("{name} {}", change(mean).label));
    (comparison.headline, comparison.reason) = headline(&comparison, means.collect());
    comparison
}

fn phase(diff: &Diff, pair: &PhaseDiff) -> PhaseChange {
    let side = |phase: &Phase| PhaseSide {
        number: phase.number,
        steps: phase.steps,
        launches_per_step: phase.launches_per_step,
    };
    let (old, new) = (side(pair.old), side(pair.new));
    let moved = |old: u64, new: u64, noun| match old == new {
        true => counted(new, noun),
        false => format!("{} → {}", count(old), counted(new, noun)),
    };
    let regressed = |time: Change| pair.regressed && time.regressed(diff.settings.threshold);
    // Where the step changed, the category that explains it moved the same way.
    let trend = [pair.median, pair.mean]
        .map(Change::trend)
        .into_iter()
        .find(|&own| own != Trend::NoChange);
    let least_ns = (pair.mean.old_ns * LEAST_NOISE).max(pair.mean.rise_ns().abs() * LEAST_PART);
    let explains = |(_, time): &&(Category, Change)| {
        time.rise_ns().abs() >= least_ns
            && time.trend() != Trend::NoChange
            && trend.is_none_or(|trend| trend == time.trend())
    };
    let category = |&(category, time): &(Category, Change)| CategoryChange {
        category,
        label: category.label(),
        time: labelled(time, size_in_time(time)),
    };
    let is_only = [diff.old, diff.new]
        .iter()
        .all(|own| own.steps.phases.len() == 1);
    PhaseChange {
        title: match (old.number, new.number) {
            (1, 1) if is_only => "Steps".into(),
            (old, new) if old == new => format!("Phase {new}"),
            (old, new) => format!("Phase {old} → {new}"),
        },
        about: format!(
            "{} of {}",
            moved(old.steps, new.steps, "step"),
            moved(old.launches_per_step, new.launches_per_step, "launch")
        ),
        old,
        new,
        step_time: change(pair.median),
        mean_step_time: change(pair.mean),
        regressed: pair.regressed,
        step_time_regressed: regressed(pair.median),
        mean_step_time_regressed: regressed(pair.mean),
        changed_category: pair.categories.iter().find(explains).map(|&(own, _)| own),
        categories: pair.categories.iter().map(category).collect(),
        overlap: pair.overlap.map(|time| labelled(time, size_in_time(time))),
    }
}

fn labelled(change: Change, size: String) -> types::Change {
    types::Change {
        old_ns: change.old_ns,
        new_ns: change.new_ns,
        rise_ns: change.rise_ns(),
        noise_ns: change.noise_ns,
        rise: change.rise(),
        noise: change.noise(),
        trend: change.trend(),
        label: match change.trend() {
            Trend::Faster => format!("-{size}"),
            Trend::NoChange => "no change".into(),
            Trend::Slower => format!("+{size}"),
        },
    }
}

fn size_in_time(change: Change) -> String {
    duration(change.rise_ns().abs().round() as u64)
}

fn change(change: Change) -> types::Change {
    let size = change
        .rise()
        .map_or_else(|| size_in_time(change), |rise| percent(rise.abs()));
    labelled(change, size)
}

/// It often begins at next to nothing, so its change is labelled in time.
fn exposure(change: Change) -> types::Change {
    labelled(change, size_in_time(change))
}

/// A line often begins at nothing, so its change is labelled in time.
fn part(part: Part) -> types::Part {
    types::Part {
        old_share: part.old_share,
        new_share: part.new_share,
        time: labelled(part.time, size_in_time(part.time)),
    }
}

fn side(side: &KernelSide) -> types::KernelSide {
    types::KernelSide {
        id: side.main.id.clone(),
        builds: side.builds,
        launches: side.launches.count,
        gpu_time_ns: side.launches.measured_ns(),
        share: side.share,
        registers: side.registers(),
        debug_info: side.main.debug_info,
    }
}

fn kernel(files: &[FileLabels; 2], kernel: &KernelDiff) -> KernelChange {
    let stalls = kernel.stalls.iter().map(|stall| StallChange {
        reason: stall.reason.into(),
        label: plain_words(stall.reason).into(),
        part: part(stall.part),
    });
    let lines = kernel.lines.iter().map(|line| LineChange {
        old: line.old.as_ref().map(place),
        new: line.new.as_ref().map(place),
        label: line_label(files, kernel, line),
        text: line.text.map(String::from),
        part: part(line.part),
    });
    let mut sides = kernel.old.iter().chain(&kernel.new);
    KernelChange {
        name: kernel.name.to_string(),
        symbol: kernel.symbol.into(),
        status: match (&kernel.old, &kernel.new) {
            (None, _) => Status::New,
            (_, None) => Status::Vanished,
            _ => Status::Matched,
        },
        regressed: kernel.regressed,
        builds: kernel
            .builds
            .iter()
            .map(|build| self::kernel(files, build))
            .collect(),
        old: kernel.old.as_ref().map(side),
        new: kernel.new.as_ref().map(side),
        mean: kernel.mean.map(change),
        stalls: stalls.collect(),
        lines_matched_by: kernel.lines_matched_by,
        lines_by_cause: !kernel.lines.is_empty() && sides.all(|side| side.main.causes_known),
        lines: lines.collect(),
    }
}

fn line_label(
    [old_files, new_files]: &[FileLabels; 2],
    kernel: &KernelDiff,
    line: &LineDiff,
) -> String {
    let old = kernel.old.as_ref().zip(line.old.as_ref());
    match (old, kernel.new.as_ref().zip(line.new.as_ref())) {
        (None, None) => String::new(),
        (Some((side, old)), None) => format!("{}, gone", old_files.place(side.main, old)),
        (old, Some((side, new))) => {
            let place = new_files.place(side.main, new);
            match old {
                None => format!("{place}, new"),
                Some((_, old)) if old.line == new.line => place,
                Some((_, old)) => format!("{place}, was {}", old.line),
            }
        }
    }
}
