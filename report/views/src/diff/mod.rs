//! A comparison of two profiles, as a document or as JSON.

mod json;
mod kernel;

use gpuprof_analysis::diff::{Change, Diff, KernelDiff, KernelSide, Outcome, Trend};
use gpuprof_model::Profile;
use gpuprof_terms::format::{count, counted, duration, name_list, percent};

use super::document::{Document, Kind::*, Table};
pub use json::value as json;

const TOP_KERNELS: usize = 12;
const TOP_DETAILS: usize = 3;

/// `all` lifts the top-N cuts.
pub fn document(diff: &Diff, all: bool) -> Document {
    let limit = |top| if all { usize::MAX } else { top };
    let mut out = Document::default();
    out.heading(
        format!(
            "gpuprof diff: {} → {}",
            folders(diff.old),
            folders(diff.new)
        ),
        "",
    );
    let (lead, text) = headline(diff);
    out.paragraph(lead, text);
    diff.warnings
        .iter()
        .for_each(|warning| out.note(&warning.message));
    out.space();
    out.table(totals(diff));
    let of_kind = |old: bool, new: bool| -> Vec<&KernelDiff> {
        diff.kernels
            .iter()
            .filter(|kernel| (kernel.old.is_some(), kernel.new.is_some()) == (old, new))
            .collect()
    };
    let (shared, regressions) = (
        of_kind(true, true),
        diff.kernels
            .iter()
            .filter(|kernel| kernel.regressed)
            .count(),
    );
    if !shared.is_empty() {
        out.space();
    }
    out.table(shared_kernels(&shared, limit(TOP_KERNELS.max(regressions))));
    for (title, kernels) in [
        ("New kernels", of_kind(false, true)),
        ("Vanished kernels", of_kind(true, false)),
    ] {
        if !kernels.is_empty() {
            out.heading(title, "");
            out.table(lone_kernels(&kernels, limit(TOP_KERNELS)));
        }
    }
    let detailed = shared.iter().flat_map(|&kernel| match &kernel.builds[..] {
        [] => std::slice::from_ref(kernel),
        builds => builds,
    });
    let changed = detailed.filter(|kernel| {
        all || kernel
            .mean
            .is_some_and(|mean| mean.trend() != Trend::NoChange)
    });
    for changed in changed
        .filter(|kernel| !kernel.stalls.is_empty())
        .take(limit(TOP_DETAILS))
    {
        kernel::section(&mut out, changed, all);
    }
    out
}

/// The outcome in a word or two, and a sentence on why.
pub fn headline(diff: &Diff) -> (&'static str, String) {
    let threshold = format!("{}%", threshold_percent(diff));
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
            let total = [
                ("total GPU time", diff.gpu_time),
                ("total kernel time", diff.kernel_time),
            ]
            .into_iter()
            .find(|(_, change)| diff.total_regressed && change.regressed(diff.settings.threshold));
            let means = diff.kernels.iter().flat_map(KernelDiff::regressions);
            let rises = total
                .into_iter()
                .chain(means)
                .map(|(name, change)| format!("{name} {}", rise(change)));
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

/// As it was typed, without what the division by 100 added.
fn threshold_percent(diff: &Diff) -> f64 {
    (diff.settings.threshold * 1e8).round() / 1e6
}

fn folders(profile: &Profile) -> String {
    name_list(
        profile
            .folders
            .iter()
            .map(|folder| folder.to_string_lossy()),
        2,
    )
}

fn time(ns: f64) -> String {
    duration(ns.round() as u64)
}

/// `+55%`, or `no change` within the noise.
fn rise(change: Change) -> String {
    let size = change
        .rise()
        .map_or_else(|| time(change.rise_ns()), |rise| percent(rise.abs()));
    match change.trend() {
        Trend::Faster => format!("-{size}"),
        Trend::NoChange => "no change".into(),
        Trend::Slower => format!("+{size}"),
    }
}

fn figures(change: Change) -> [String; 4] {
    let noise = change.noise().map(|noise| format!("±{}", percent(noise)));
    [
        time(change.old_ns),
        time(change.new_ns),
        rise(change),
        noise.unwrap_or_default(),
    ]
}

fn mark(regressed: bool) -> String {
    if regressed { "regression" } else { "" }.into()
}

fn totals(diff: &Diff) -> Table {
    let old = if diff.settings.per_launch {
        "Old, at new counts"
    } else {
        "Old"
    };
    let mut table = Table::titled(&[
        ("Total", Text),
        (old, Figure),
        ("New", Figure),
        ("Change", Figure),
        ("Noise", Faint),
        ("", Warning),
    ]);
    for (name, change) in [
        ("GPU time", diff.gpu_time),
        ("in kernels", diff.kernel_time),
    ] {
        let regressed = diff.total_regressed && change.regressed(diff.settings.threshold);
        table.row(
            [name.into()]
                .into_iter()
                .chain(figures(change))
                .chain([mark(regressed)]),
        );
    }
    table
}

fn shared_kernels(kernels: &[&KernelDiff], limit: usize) -> Table {
    let mut table = Table::titled(&[
        ("Kernel", Name),
        ("Old mean", Figure),
        ("New mean", Figure),
        ("Change", Figure),
        ("Noise", Faint),
        ("Launches", Figure),
        ("Regs", Figure),
        ("", Warning),
        ("", Faint),
    ]);
    let is_notable = |build: &&KernelDiff| {
        limit == usize::MAX
            || build
                .mean
                .is_some_and(|mean| mean.trend() != Trend::NoChange)
    };
    let rows = kernels.iter().take(limit).flat_map(|&kernel| {
        let builds = kernel.builds.iter().filter(is_notable).take(limit);
        std::iter::once((kernel.name.to_owned(), kernel))
            .chain(builds.map(|build| (format!("└ {}", build.name), build)))
    });
    for (name, kernel) in rows {
        let sides = || kernel.old.iter().chain(&kernel.new);
        let moved = |of: fn(&KernelSide) -> String| {
            let mut values: Vec<String> = sides().map(of).collect();
            values.dedup();
            values.join(" → ")
        };
        let untimed = || {
            [
                String::new(),
                String::new(),
                "not timed".into(),
                String::new(),
            ]
        };
        let builds = sides()
            .any(|side| side.builds > 1)
            .then(|| moved(|side| counted(side.builds as u64, "build")));
        table.row(
            [name]
                .into_iter()
                .chain(kernel.mean.map_or_else(untimed, figures))
                .chain([
                    moved(|side| count(side.launches.count)),
                    moved(|side| {
                        side.registers()
                            .map(|registers| registers.to_string())
                            .unwrap_or_default()
                    }),
                    mark(kernel.regressed),
                    builds.unwrap_or_default(),
                ]),
        );
    }
    super::sections::more(&mut table, kernels.len(), limit);
    table
}

fn lone_kernels(kernels: &[&KernelDiff], limit: usize) -> Table {
    let mut table = Table::titled(&[
        ("Kernel", Name),
        ("GPU time", Figure),
        ("Share", Figure),
        ("Launches", Figure),
    ]);
    for kernel in kernels.iter().take(limit) {
        for side in kernel.old.iter().chain(&kernel.new) {
            let time = side
                .launches
                .measured_ns()
                .map_or("not timed".into(), duration);
            table.row([
                kernel.name.into(),
                time,
                percent(side.share),
                count(side.launches.count),
            ]);
        }
    }
    super::sections::more(&mut table, kernels.len(), limit);
    table
}
