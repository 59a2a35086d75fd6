//! What makes a comparison less than it seems.

use std::collections::BTreeSet;

use gpuprof_model::{JitInfo, Note, Profile};
use gpuprof_report_types::diff::Trend;
use gpuprof_terms::format::{count, name_list, number_list, percent};
use gpuprof_terms::sum::{ratio, total};

use super::change::Change;
use super::compared::Diff;
use super::kernels::KernelDiff;
use super::overlap;

/// Notes which say that an unknown amount of GPU work is missing.
const HOLES: &[&str] = &[
    "incomplete",
    "still_running",
    "damaged_file",
    "write_failed",
    "undefined_ids",
    "dropped_by_cupti",
    "lost_transfers",
    "cupti_stopped",
    "cupti_failed",
    "no_cupti",
    "other_subscriber",
    "missing_ranks",
    "internal_error",
];
/// Notes on missing work that is counted, or that no new recording would bring back.
const GAPS: &[&str] = &["lost_launches", "untimed", "conditional_graph"];
/// Up to this part of a kernel's launches may lack times, and of all launches may be lost.
const MOST_MISSING: f64 = 0.01;

/// Whether the totals can be relied on, beside those of `other`.
pub fn is_whole(profile: &Profile, other: &Profile) -> bool {
    let launches = total(profile.kernels.iter().map(|kernel| kernel.launches.count));
    let lost = total(
        profile
            .processes
            .iter()
            .map(|process| process.lost_launches),
    );
    !holes(profile, other).any(|code| profile.has_note(code))
        && ratio(lost, launches) <= MOST_MISSING
        && profile
            .kernels
            .iter()
            .all(|kernel| ratio(kernel.launches.untimed, kernel.launches.count) <= MOST_MISSING)
}

/// People trace a few ranks of a job on purpose, and as many of another job are a fair match.
fn holes(profile: &Profile, other: &Profile) -> impl Iterator<Item = &'static str> {
    let is_chosen = profile.is_imported() && ranks(profile) == ranks(other);
    let holes = HOLES.iter().copied();
    holes.filter(move |&code| !(is_chosen && code == "missing_ranks"))
}

fn note(code: &str, message: String) -> Note {
    Note {
        code: code.into(),
        message,
    }
}

pub fn of(diff: &Diff) -> Vec<Note> {
    let mut notes = Vec::new();
    for (side, profile, other) in [("old", diff.old, diff.new), ("new", diff.new, diff.old)] {
        let losses = profile.notes.iter().filter(|note| {
            holes(profile, other)
                .chain(GAPS.iter().copied())
                .any(|code| code == note.code)
        });
        notes.extend(losses.map(|loss| {
            note(
                &loss.code,
                format!("In the {side} profile: {}", loss.message),
            )
        }));
    }
    let mut unlike = |code, what: &str, of: fn(&Profile) -> String, cure: &str| {
        let (old, new) = (of(diff.old), of(diff.new));
        if old != new {
            notes.push(note(
                code,
                format!("The {what} differ: {old} before, {new} now. {cure}"),
            ));
        }
    };
    unlike(
        "unlike_gpus",
        "GPUs",
        gpus,
        "Record both on the same kind of GPU.",
    );
    unlike(
        "unlike_ranks",
        "numbers of ranks",
        ranks,
        "Totals are sums over all ranks.",
    );
    let mode = |profile: &Profile| {
        if profile.sampling.serialized {
            "--exact"
        } else {
            "continuous"
        }
        .into()
    };
    unlike(
        "unlike_sampling",
        "sampling modes",
        mode,
        "Record both without --exact.",
    );
    notes.extend(jit_modes(diff));
    notes.extend(launch_counts(diff));
    notes.extend(too_noisy(diff));
    notes.extend(overlap_unknown(diff));
    notes.extend(steps(diff));
    notes.extend(of_cut(diff));
    notes
}

fn gpus(profile: &Profile) -> String {
    let names: BTreeSet<String> = (profile.gpus.iter().map(|gpu| &gpu.device))
        .map(|device| match device.sm_count {
            0 => "an unknown GPU".into(),
            sms => format!("{} with {sms} SMs", device.name),
        })
        .collect();
    name_list(names, usize::MAX)
}

fn ranks(profile: &Profile) -> String {
    let ranks: BTreeSet<_> = profile
        .processes
        .iter()
        .filter_map(|process| process.info.rank)
        .collect();
    count(ranks.len().max(1) as u64)
}

fn jit_options(profile: &Profile) -> String {
    let modes = profile
        .processes
        .iter()
        .map(|process| match process.info.jit_info {
            JitInfo::Debug => "--jit-info=debug",
            JitInfo::Lines => "--jit-info=lines",
            JitInfo::Off => "--jit-info=off",
        });
    name_list(modes.collect::<BTreeSet<_>>(), 3)
}

/// The option says what was asked for, and the cubins say what ran: either may differ alone.
fn jit_modes(diff: &Diff) -> Option<Note> {
    let debug = |old: bool, new: bool| {
        let is = |kernel: &&KernelDiff| {
            (kernel.old.as_ref().zip(kernel.new.as_ref())).is_some_and(|sides| {
                (sides.0.main.debug_info, sides.1.main.debug_info) == (old, new)
            })
        };
        Some(name_list(
            diff.kernels.iter().filter(is).map(|kernel| kernel.name),
            3,
        ))
        .filter(|names| !names.is_empty())
    };
    const CURE: &str = "Record both with --jit-info=lines, and build without -G.";
    let (old, new) = (jit_options(diff.old), jit_options(diff.new));
    let only = |side: &str, names| {
        format!("only the {side} profile has a debug build of {names}, with the optimizer off")
    };
    let difference = (debug(false, true).map(|names| only("new", names)))
        .or_else(|| debug(true, false).map(|names| only("old", names)))
        .or_else(|| (old != new).then(|| format!("{old} before, {new} now")));
    match difference {
        Some(difference) => Some(note("unlike_jit_modes", format!("The JIT modes differ: {difference}. {CURE}"))),
        None => debug(true, true).map(|names| {
            note("debug_builds", format!("Both profiles have a debug build of {names}, with the optimizer off, so the real code may change differently. {CURE}"))
        }),
    }
}

fn launch_counts(diff: &Diff) -> Option<Note> {
    let shared = diff.kernels.iter().filter_map(|kernel| {
        Some((
            kernel.old.as_ref()?.launches.count,
            kernel.new.as_ref()?.launches.count,
        ))
    });
    let (old, new): (Vec<u64>, Vec<u64>) = shared.unzip();
    if old.is_empty() {
        return Some(note("no_shared_kernels", "No kernel is in both profiles, so only the totals are compared. Check that they are of the same program.".into()));
    }
    let (old, new) = (total(old), total(new));
    let matters = ratio(old.abs_diff(new), old) > diff.settings.threshold;
    (matters && !diff.settings.per_launch && !diff.settings.per_step).then(|| {
        let cure = if diff.phases.is_empty() { "--per-launch" } else { "--per-launch or --per-step" };
        note("unlike_launch_counts", format!("The kernels in both profiles were launched {} times before and {} times now, which moves the totals. If the runs differ in length on purpose, pass {cure}.", count(old), count(new)))
    })
}

fn too_noisy(diff: &Diff) -> Option<Note> {
    let threshold = diff.settings.threshold;
    let is_unsure =
        |change: Change| change.is_above(threshold) && change.trend() == Trend::NoChange;
    let means = diff
        .kernels
        .iter()
        .flat_map(|kernel| std::iter::once(kernel).chain(&kernel.builds))
        .filter(|kernel| kernel.is_significant())
        .filter_map(|kernel| Some((kernel.name, kernel.mean?)));
    let steps = diff.phases.iter().filter(|phase| phase.significant);
    let (gated, more): (Vec<_>, _) = match diff.settings.per_step {
        true => (
            steps
                .flat_map(|own| {
                    [
                        ("the step time", own.median),
                        ("the mean step time", own.mean),
                    ]
                })
                .collect(),
            "steps",
        ),
        false => {
            let total = Some(diff.gpu_time).filter(|&total| is_unsure(total));
            let others = [
                ("the total", total),
                (
                    "the busy time",
                    diff.overlap.busy.filter(|_| total.is_none()),
                ),
                ("exposed communication", diff.overlap.significant_exposure()),
            ];
            let others = others
                .into_iter()
                .filter_map(|(name, change)| Some((name, change?)));
            (others.chain(means).collect(), "launches")
        }
    };
    let unsure = gated.into_iter().filter(|&(_, change)| is_unsure(change));
    let mut names: Vec<&str> = unsure.map(|(name, _)| name).collect();
    names.dedup();
    let names = name_list(names, 3);
    (!names.is_empty()).then(|| {
        note("too_noisy", format!("A rise of more than {} is within the noise for {names}, and is not counted. Record more {more} to tell.", percent(threshold)))
    })
}

fn overlap_unknown(diff: &Diff) -> Option<Note> {
    let sides = [("old", diff.old), ("new", diff.new)];
    let (side, why) =
        (sides.iter()).find_map(|&(side, own)| Some((side, overlap::obstacle(own)?)))?;
    let matters = !diff.settings.per_step && sides.iter().any(|(_, own)| overlap::has_some(own));
    matters.then(|| {
        note("overlap_not_compared", format!("Busy time and exposed communication are not compared, so lost overlap would pass: in the {side} profile, {why}."))
    })
}

fn steps(diff: &Diff) -> Vec<Note> {
    let mut notes = Vec::new();
    let code = match diff.settings.per_step && diff.misses_main_phase() {
        true => "main_phase_unpaired",
        false => "unpaired_phases",
    };
    for (side, numbers) in ["old", "new"].into_iter().zip(diff.unpaired()) {
        if !numbers.is_empty() && !diff.phases.is_empty() {
            let noun = if numbers.len() == 1 {
                "phase"
            } else {
                "phases"
            };
            notes.push(note(code, format!("The {side} profile's {noun} {} cannot be found in the other, so those steps are not compared.", number_list(numbers))));
        }
    }
    notes
}

/// What the cut could not do, on either side.
fn of_cut(diff: &Diff) -> Vec<Note> {
    let mut notes = Vec::<Note>::new();
    for (side, profile) in [("old", diff.old), ("new", diff.new)] {
        for own in (profile.notes.iter()).filter(|_| !profile.selection.cut.is_whole()) {
            match &*own.code {
                "samples_not_cut" if !notes.iter().any(|said| said.code == own.code) => {
                    notes.push(own.clone())
                }
                "cut_at_cap" | "cut_past_end" => notes.push(note(
                    &own.code,
                    format!("In the {side} profile: {}", own.message),
                )),
                _ => {}
            }
        }
    }
    notes
}
