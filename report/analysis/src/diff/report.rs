//! A comparison as its views get it, with every label and sentence.

use gpuprof_model::{Note, Profile};
use gpuprof_report_types::diff::{
    self as types, Comparison, KernelChange, LineChange, Outcome, StallChange, Status, Trend,
};
use gpuprof_terms::format::{duration, name_list, percent};
use gpuprof_terms::stalls::plain_words;

use super::change::Change;
use super::compared::Diff;
use super::kernels::{KernelDiff, KernelSide};
use super::lines::{LineDiff, Part};
use crate::files::FileLabels;
use crate::lines::place;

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
    let regressed =
        |total: Change| diff.total_regressed && total.regressed(diff.settings.threshold);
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
        outcome: diff.outcome,
        headline: "",
        reason: String::new(),
        warnings: diff.warnings.iter().map(warning).collect(),
        gpu_time: change(diff.gpu_time),
        kernel_time: change(diff.kernel_time),
        gpu_time_regressed: regressed(diff.gpu_time),
        kernel_time_regressed: regressed(diff.kernel_time),
        total_regressed: diff.total_regressed,
        kernels: diff.kernels.iter().map(|own| kernel(&files, own)).collect(),
    };
    (comparison.headline, comparison.reason) = headline(&comparison, &diff.kernels);
    comparison
}

fn headline(diff: &Comparison, kernels: &[KernelDiff]) -> (&'static str, String) {
    let threshold = format!("{}%", diff.fail_above_percent);
    match diff.outcome {
        Outcome::NoRegression => (
            "No regression.",
            format!(
                "Neither the total nor a kernel with 1% of it rose by more than both {threshold} and the noise."
            ),
        ),
        Outcome::CannotCompare => (
            "Cannot compare.",
            "GPU work is missing from a profile, and could hide a regression. Record it again."
                .into(),
        ),
        Outcome::Regression => {
            let total = match (diff.gpu_time_regressed, diff.kernel_time_regressed) {
                (true, _) => Some(("total GPU time", &diff.gpu_time)),
                (false, true) => Some(("total kernel time", &diff.kernel_time)),
                (false, false) => None,
            };
            let means = kernels.iter().flat_map(KernelDiff::regressions);
            let rises = (total
                .into_iter()
                .map(|(name, total)| format!("{name} {}", total.label)))
            .chain(means.map(|(name, mean)| format!("{name} {}", change(mean).label)));
            (
                "Regression.",
                format!(
                    "Above both {threshold} and the noise: {}.",
                    name_list(rises, 5)
                ),
            )
        }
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
