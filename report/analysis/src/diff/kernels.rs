//! Pairs the kernels of two profiles.

use std::collections::BTreeMap;

use gpuprof_model::names::Reading;
use gpuprof_model::{Durations, Kernel, KernelId, Profile};
use gpuprof_report_types::diff::{LineMatch, Trend};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::ratio;

use super::alignment::Alignments;
use super::builds;
use super::change::{Change, Estimate};
use super::lines::{self, LineDiff, StallDiff};
use super::settings::{LEAST_KERNEL_SHARE, Settings};
use crate::work::kernel_work;

/// All builds of one symbol in one profile.
#[derive(Clone, Debug)]
pub struct KernelSide<'a> {
    /// The build with the most GPU time, which gives the registers, stalls and lines.
    pub main: &'a Kernel,
    pub builds: usize,
    pub launches: Durations,
    /// Of the profile's kernel time.
    pub share: f64,
    pub(super) total: Option<Estimate>,
    /// Each build alone, in the order of their first launches. Empty within one of those.
    parts: Vec<KernelSide<'a>>,
}

impl KernelSide<'_> {
    pub fn registers(&self) -> Option<u32> {
        self.main.config().map(|config| config.registers)
    }
}

/// A kernel with no `old` is new, and one with no `new` has vanished.
#[derive(Clone, Debug)]
pub struct KernelDiff<'a> {
    pub name: &'a str,
    pub symbol: &'a str,
    pub old: Option<KernelSide<'a>>,
    pub new: Option<KernelSide<'a>>,
    /// Of one launch. `None` unless it was timed in both profiles.
    pub mean: Option<Change>,
    /// Its own mean did, or that of one of `builds`.
    pub regressed: bool,
    /// The builds that are in both profiles, regressions first. Empty where each has only one.
    pub builds: Vec<KernelDiff<'a>>,
    /// The largest change first. Empty unless both sides have enough samples.
    pub stalls: Vec<StallDiff<'a>>,
    /// Likewise.
    pub lines: Vec<LineDiff<'a>>,
    pub lines_matched_by: LineMatch,
}

impl KernelDiff<'_> {
    /// Whether it has enough of the kernel time to fail a comparison by itself.
    pub fn is_significant(&self) -> bool {
        self.old
            .iter()
            .chain(&self.new)
            .any(|side| side.share >= LEAST_KERNEL_SHARE)
    }

    /// The name and change of each mean that regressed: those of the builds, or failing them its own.
    pub fn regressions(&self) -> Vec<(&str, Change)> {
        let builds = self.builds.iter().filter(|build| build.regressed);
        let mut found: Vec<_> = builds.flat_map(KernelDiff::regressions).collect();
        if found.is_empty() && self.regressed {
            found.extend(self.mean.map(|mean| (self.name, mean)));
        }
        found
    }

    pub(super) fn totals(&self) -> (Option<Estimate>, Option<Estimate>) {
        let total = |side: &Option<KernelSide>| side.as_ref()?.total;
        (total(&self.old), total(&self.new))
    }

    pub(super) fn is_communication(&self) -> bool {
        (self.old.iter().chain(&self.new)).any(|side| side.main.is_communication())
    }

    fn total_change_ns(&self) -> u64 {
        let total_ns =
            |side: &Option<KernelSide>| side.as_ref().map_or(0, |side| side.launches.total_ns);
        total_ns(&self.old).abs_diff(total_ns(&self.new))
    }

    fn largest_share(&self) -> f64 {
        self.old
            .iter()
            .chain(&self.new)
            .map(|side| side.share)
            .fold(0.0, f64::max)
    }
}

fn sides(profile: &Profile) -> Vec<KernelSide<'_>> {
    let mut symbols = BTreeMap::<&str, BTreeMap<KernelId, (usize, Vec<Durations>)>>::new();
    for (position, (id, work)) in kernel_work(profile).enumerate() {
        let builds = symbols.entry(&profile[id].symbol).or_default();
        let (_, groups) = builds.entry(id).or_insert((position, Vec::new()));
        groups.push(work.durations);
    }
    let mut rows = BTreeMap::<&str, Vec<&Kernel>>::new();
    for kernel in &profile.kernels {
        rows.entry(&kernel.symbol).or_default().push(kernel);
    }
    let whole_ns = profile.kernel_time_ns();
    let side = |main, groups: &[Durations]| {
        let mut launches = Durations::default();
        groups.iter().for_each(|group| launches.merge(group));
        KernelSide {
            main,
            builds: 1,
            launches,
            share: ratio(launches.total_ns, whole_ns),
            total: Estimate::total(groups),
            parts: Vec::new(),
        }
    };
    let mut sides = Vec::new();
    for (symbol, builds) in symbols {
        let mut builds = Vec::from_iter(builds);
        builds.order_by_key(|(_, (position, _))| *position);
        let all: Vec<Durations> = builds
            .iter()
            .flat_map(|(_, (_, groups))| groups)
            .copied()
            .collect();
        let rows = &rows[symbol];
        sides.push(KernelSide {
            builds: rows.iter().filter(|row| row.build.is_some()).count().max(1),
            parts: builds
                .iter()
                .map(|(id, (_, groups))| side(&profile[*id], groups))
                .collect(),
            ..side(rows[0], &all)
        });
    }
    sides
}

pub fn compare<'a>(old: &'a Profile, new: &'a Profile, settings: Settings) -> Vec<KernelDiff<'a>> {
    // A symbol changes with the checkout's path, with the parameter list, and with a directive's line.
    let keys: [fn(&Kernel) -> String; 5] = [
        |kernel| kernel.symbol.to_string(),
        |kernel| Reading::of(&kernel.symbol).identity(),
        |kernel| kernel.demangled.clone(),
        |kernel| kernel.name.clone(),
        |kernel| {
            let reading = Reading::of(&kernel.symbol);
            Reading {
                line: None,
                ..reading
            }
            .identity()
        },
    ];
    let (mut unpaired, mut pairs) = ([sides(old), sides(new)], Vec::new());
    for key in keys {
        let mut by_key = BTreeMap::<String, [Vec<KernelSide>; 2]>::new();
        for (index, sides) in unpaired.iter_mut().enumerate() {
            for side in sides.drain(..) {
                by_key.entry(key(side.main)).or_default()[index].push(side);
            }
        }
        for [mut old, mut new] in by_key.into_values() {
            if old.len() == 1 && new.len() == 1 {
                pairs.push((old.pop(), new.pop()));
            }
            unpaired[0].extend(old);
            unpaired[1].extend(new);
        }
    }
    let [vanished, added] = unpaired;
    pairs.extend(vanished.into_iter().map(|side| (Some(side), None)));
    pairs.extend(added.into_iter().map(|side| (None, Some(side))));

    let mut alignments = Alignments::default();
    let mut kernels: Vec<KernelDiff> = pairs
        .into_iter()
        .filter_map(|(old, new)| pair(old, new, settings, &mut alignments))
        .collect();
    sort(&mut kernels);
    kernels
}

fn sort(kernels: &mut [KernelDiff]) {
    kernels.order_by(|a, b| {
        let rank = |kernel: &KernelDiff| {
            let steady = kernel
                .mean
                .is_some_and(|mean| mean.trend() == Trend::NoChange)
                && kernel.old.as_ref().map(|side| side.launches.count)
                    == kernel.new.as_ref().map(|side| side.launches.count);
            (
                kernel.regressed,
                if steady { 0 } else { kernel.total_change_ns() },
            )
        };
        rank(b)
            .cmp(&rank(a))
            .then(b.largest_share().total_cmp(&a.largest_share()))
    });
}

fn pair<'a>(
    old: Option<KernelSide<'a>>,
    new: Option<KernelSide<'a>>,
    settings: Settings,
    alignments: &mut Alignments,
) -> Option<KernelDiff<'a>> {
    let main = new.as_ref().or(old.as_ref())?.main;
    let both = old.as_ref().zip(new.as_ref());
    let mean = both.and_then(|(old, new)| Some(Change::of_means(old.total?, new.total?)));
    let mains = both.map(|(old, new)| [old.main, new.main]);
    let sampled = mains.filter(|mains| {
        mains
            .iter()
            .all(|kernel| !kernel.has_few_samples() && kernel.launches.timed() > 0)
    });
    let (lines, lines_matched_by) = sampled.map_or((Vec::new(), LineMatch::Nothing), |kernels| {
        lines::lines(kernels, alignments)
    });
    let builds = both.map_or(Vec::new(), |(old, new)| {
        paired_builds(old, new, settings, alignments)
    });
    let mut diff = KernelDiff {
        name: &main.name,
        symbol: &main.symbol,
        old,
        new,
        mean,
        regressed: builds.iter().any(|build| build.regressed),
        builds,
        stalls: sampled.map(lines::stalls).unwrap_or_default(),
        lines,
        lines_matched_by,
    };
    diff.regressed |= !settings.per_step
        && diff.is_significant()
        && mean.is_some_and(|mean| mean.regressed(settings.threshold));
    Some(diff)
}

fn paired_builds<'a>(
    old: &KernelSide<'a>,
    new: &KernelSide<'a>,
    settings: Settings,
    alignments: &mut Alignments,
) -> Vec<KernelDiff<'a>> {
    if old.parts.len() < 2 && new.parts.len() < 2 {
        return Vec::new();
    }
    // Launches whose build is not known are a mix of builds, which may differ between the runs.
    let known = |side: &KernelSide<'a>| -> Vec<KernelSide<'a>> {
        let parts = side.parts.iter().filter(|part| part.main.build.is_some());
        parts.cloned().collect()
    };
    let (old, new) = (known(old), known(new));
    let mains = [&old, &new].map(|parts| parts.iter().map(|part| part.main).collect());
    let mut paired: Vec<KernelDiff> = (builds::pairs(mains).into_iter())
        .filter_map(|(from, to)| {
            pair(
                Some(old[from].clone()),
                Some(new[to].clone()),
                settings,
                alignments,
            )
        })
        .collect();
    sort(&mut paired);
    paired
}
