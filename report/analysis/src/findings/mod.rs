//! What to try next: rules that read a [`Profile`] and name a place, the evidence and a change.
//!
//! A rule stays silent where the data cannot carry it: see [`withheld`].

mod blame;
mod copies;
mod grid;
mod idle;
mod occupancy;
mod ranks;
mod rule;
mod stalls;

use std::cmp::Reverse;

use gpuprof_model::{FrameId, Kernel, KernelId, Place, Profile};
use gpuprof_terms::format::{counted, percent, shortened};
use gpuprof_terms::sum::{ratio, total};

use crate::verdict::{Verdict, of_observed_time};
use crate::words;
pub use rule::Rule;

pub const MOST: usize = 5;
/// With less of the run at stake, a finding is not worth a place in the summary.
const LEAST_SHARE: f64 = 0.005;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: Rule,
    /// The time that the symptom covers, summed over GPUs. It is no promise of a gain.
    pub at_stake_ns: u64,
    /// That time as a fraction of [`Verdict::working_ns`].
    pub share: f64,
    pub kernel: Option<KernelId>,
    /// The device line to look at, in `kernel`'s own file.
    pub line: Option<Place>,
    /// The host code to look at.
    pub frame: Option<FrameId>,
    pub rank: Option<u32>,
    /// Other kernels with the same symptom, heaviest first. Their time is part of `at_stake_ns`.
    pub also: Vec<KernelId>,
    /// Sentences of raw text, which may hold names from the profile.
    pub evidence: String,
    pub advice: String,
}

impl Finding {
    /// `gather (truth.cu:29)`, `step (train.py:12)`, `rank 3`, or nothing.
    pub fn place(&self, profile: &Profile) -> String {
        if let Some(frame) = self.frame {
            return words::frame(&profile[frame]);
        }
        let Some(kernel) = self.kernel.map(|id| &profile[id]) else {
            return self
                .rank
                .map(|rank| format!("rank {rank}"))
                .unwrap_or_default();
        };
        let mut place = shortened(&kernel.name, 48);
        if let Some(line) = &self.line {
            place += &format!(" ({})", words::place(kernel, line));
        }
        if !self.also.is_empty() {
            place += &format!(" and {}", counted(self.also.len() as u64, "other kernel"));
        }
        place
    }
}

/// At most [`MOST`], one for each rule, the largest stake first.
pub fn findings(profile: &Profile) -> Vec<Finding> {
    let Some(run) = Run::of(profile) else {
        return Vec::new();
    };
    let mut found: Vec<Finding> = Vec::new();
    for finding in ranked(run.in_kernels(KernelId::all(profile).map(|(id, _)| id))) {
        match found.iter_mut().find(|first| first.rule == finding.rule) {
            Some(first) => {
                first.at_stake_ns = total([first.at_stake_ns, finding.at_stake_ns]);
                first.share = run.share(first.at_stake_ns);
                first.also.extend(finding.kernel);
            }
            None => found.push(finding),
        }
    }
    found.extend(ranks::imbalance(&run));
    // `--exact` puts a pause after each kernel, so its idle time says nothing about the program.
    if !profile.sampling.serialized && profile.outweighed_by().is_none() {
        let rules = [idle::starved, idle::syncs, idle::tiny_kernels];
        found.extend(rules.iter().filter_map(|rule| rule(&run)));
    }
    found.extend(copies::pageable(&run));
    found.retain(|finding| finding.share >= LEAST_SHARE);
    ranked(found).into_iter().take(MOST).collect()
}

/// At most [`MOST`] about one kernel, however small its part of the run.
pub fn of_kernel(profile: &Profile, id: KernelId) -> Vec<Finding> {
    let found = Run::of(profile).map(|run| run.in_kernels([id]));
    ranked(found.unwrap_or_default())
        .into_iter()
        .take(MOST)
        .collect()
}

/// Why a kernel's stalls give no finding, whatever they are.
pub fn withheld(kernel: &Kernel) -> Option<&'static str> {
    match kernel {
        _ if kernel.is_communication() => Some("a collective mostly waits for other ranks"),
        _ if kernel.debug_info && kernel.debug_forced => {
            Some("a debug build does not stall as the real one does; record with --jit-info=lines")
        }
        _ if kernel.debug_info => {
            Some("a debug build does not stall as the real one does; build with -lineinfo, not -G")
        }
        _ if !kernel.sampled => Some("there are no PC samples"),
        _ if kernel.has_few_samples() => Some("there are too few samples"),
        _ => None,
    }
}

fn ranked(mut found: Vec<Finding>) -> Vec<Finding> {
    found.sort_by_key(|finding| Reverse(finding.at_stake_ns));
    found
}

/// A profile with the times that stakes are measured against.
struct Run<'a> {
    profile: &'a Profile,
    verdict: Verdict,
    /// How many kernels ran at once while any did. At least 1.
    overlap: f64,
    /// The fraction of the kernel time that lies in the observed time. Totals cover the rest too.
    observed: f64,
}

impl<'a> Run<'a> {
    fn of(profile: &'a Profile) -> Option<Self> {
        let verdict = of_observed_time(profile)?;
        let observed_ns = profile.observed_kernel_time_ns();
        let unobserved_ns = profile.kernel_time_ns() - observed_ns;
        Some(Self {
            profile,
            verdict,
            overlap: ratio(observed_ns, verdict.kernels_ns).max(1.0),
            observed: 1.0 - ratio(unobserved_ns, profile.kernel_time_ns()),
        })
    }

    fn in_kernels(&self, ids: impl IntoIterator<Item = KernelId>) -> Vec<Finding> {
        let mut devices = vec![None; self.profile.kernels.len()];
        for (id, work) in crate::kernel_work(self.profile) {
            let device = &self.profile[self.profile[work.shape].gpu].device;
            devices[id.index()].get_or_insert(device);
        }
        let mut found = Vec::new();
        for id in ids {
            let (kernel, Some(device)) = (&self.profile[id], devices[id.index()]) else {
                continue;
            };
            if !kernel.is_communication() {
                found.extend(grid::too_small(self, id, device));
            }
            if withheld(kernel).is_none() {
                found.extend(stalls::findings(self, id));
                found.extend(occupancy::low(self, id, device));
            }
        }
        found
    }

    fn share(&self, ns: u64) -> f64 {
        ratio(ns, self.verdict.working_ns).min(1.0)
    }

    /// What a fraction of some kernel time adds to the run, where kernels may overlap.
    fn part_ns(&self, kernel_time_ns: u64, fraction: f64) -> u64 {
        (kernel_time_ns as f64 * fraction * self.observed / self.overlap).round() as u64
    }

    /// A total of the whole run, scaled to the observed time that stakes are measured against.
    fn observed_ns(&self, total_ns: u64) -> u64 {
        (total_ns as f64 * self.observed).round() as u64
    }

    /// For a sentence that sets idle time beside totals.
    fn while_observed(&self) -> String {
        match self.observed < 0.99 {
            true => format!(" in the observed {} of the work", percent(self.observed)),
            false => String::new(),
        }
    }

    /// With no place yet.
    fn finding(&self, rule: Rule, at_stake_ns: u64, evidence: String) -> Finding {
        Finding {
            rule,
            at_stake_ns,
            share: self.share(at_stake_ns),
            kernel: None,
            line: None,
            frame: None,
            rank: None,
            also: Vec::new(),
            evidence,
            advice: rule.advice().into(),
        }
    }
}

/// The key with the largest sum of values; the last of them on a tie.
fn heaviest<K: Ord>(parts: impl IntoIterator<Item = (K, u64)>) -> Option<(K, u64)> {
    let mut sums = std::collections::BTreeMap::new();
    for (key, value) in parts {
        gpuprof_terms::sum::add(sums.entry(key).or_default(), value);
    }
    sums.into_iter().max_by_key(|&(_, sum)| sum)
}
