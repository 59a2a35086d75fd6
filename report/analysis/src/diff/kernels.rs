//! Pairs the kernels of two profiles.

use std::collections::BTreeMap;

use gpuprof_model::{Durations, Kernel, Profile};
use gpuprof_terms::sum::ratio;

use super::alignment::Alignments;
use super::change::{Change, Estimate};
use super::lines::{self, LineDiff, LineMatch, StallDiff};
use super::{LEAST_KERNEL_SHARE, Settings};
use crate::kernel_work;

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
    pub regressed: bool,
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
    let mut groups = BTreeMap::<&str, Vec<Durations>>::new();
    for (id, work) in kernel_work(profile) {
        groups
            .entry(&profile[id].symbol)
            .or_default()
            .push(work.durations);
    }
    let mut builds = BTreeMap::<&str, Vec<&Kernel>>::new();
    for kernel in &profile.kernels {
        builds.entry(&kernel.symbol).or_default().push(kernel);
    }
    let whole_ns = profile.kernel_time_ns();
    let side = |(symbol, groups): (&str, Vec<Durations>)| {
        let (builds, mut launches) = (&builds[symbol], Durations::default());
        groups.iter().for_each(|group| launches.merge(group));
        KernelSide {
            main: builds[0],
            builds: builds
                .iter()
                .filter(|kernel| kernel.build.is_some())
                .count()
                .max(1),
            launches,
            share: ratio(launches.total_ns, whole_ns),
            total: Estimate::total(&groups),
        }
    };
    groups.into_iter().map(side).collect()
}

pub fn compare<'a>(old: &'a Profile, new: &'a Profile, settings: Settings) -> Vec<KernelDiff<'a>> {
    // A changed parameter list changes the symbol, and so does rebuilding an anonymous namespace.
    let keys: [fn(&Kernel) -> String; 3] = [
        |kernel| kernel.symbol.to_string(),
        |kernel| kernel.demangled.clone(),
        |kernel| kernel.name.clone(),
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
    kernels.sort_by(|a, b| {
        let rank = |kernel: &KernelDiff| {
            let steady = kernel
                .mean
                .is_some_and(|mean| mean.trend() == super::Trend::NoChange)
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
    kernels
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
    let mut diff = KernelDiff {
        name: &main.name,
        symbol: &main.symbol,
        old,
        new,
        mean,
        regressed: false,
        stalls: sampled.map(lines::stalls).unwrap_or_default(),
        lines,
        lines_matched_by,
    };
    diff.regressed =
        diff.is_significant() && mean.is_some_and(|mean| mean.regressed(settings.threshold));
    Some(diff)
}
