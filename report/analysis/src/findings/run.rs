//! What every rule reads.

use gpuprof_model::steps::Phase;
use gpuprof_model::{Durations, IdleRow, KernelId, LaunchConfig, Profile, WorkTotal};
use gpuprof_report_types::{Rule, Verdict};
use gpuprof_terms::format::{count, duration, percent};
use gpuprof_terms::sum::{ratio, total};

use super::finding::Finding;
use crate::verdict;
use crate::work::configs;

/// A phase of a profile or all of it, with the times that stakes are measured against.
pub struct Run<'a> {
    pub profile: &'a Profile,
    pub phase: Option<&'a Phase>,
    pub verdict: Verdict,
    /// The totals that rules judge: the phase's, or the profile's.
    pub work: &'a [WorkTotal],
    pub idle: &'a [IdleRow],
    /// By [`KernelId::index`], longest GPU time first.
    configs: Vec<Vec<(LaunchConfig, Durations)>>,
    /// How many kernels ran at once while any did. At least 1.
    pub overlap: f64,
    /// The fraction of the profile's kernel time that lies in the verdict's time.
    observed: f64,
}

impl<'a> Run<'a> {
    pub fn of(profile: &'a Profile) -> Option<Self> {
        let verdict = verdict::of_observed_time(profile)?;
        let observed_ns = profile.observed_kernel_time_ns();
        let unobserved_ns = profile.kernel_time_ns() - observed_ns;
        Some(Self {
            profile,
            phase: None,
            work: &profile.work,
            idle: &profile.idle,
            configs: profile
                .kernels
                .iter()
                .map(|kernel| kernel.configs.clone())
                .collect(),
            overlap: ratio(observed_ns, verdict.kernels_ns).max(1.0),
            observed: 1.0 - ratio(unobserved_ns, profile.kernel_time_ns()),
            verdict,
        })
    }

    pub fn of_phase(profile: &'a Profile, position: usize) -> Self {
        let phase = &profile.steps.phases[position];
        let usage = &phase.totals.usage;
        Self {
            profile,
            phase: Some(phase),
            verdict: verdict::of_phase(profile, position),
            work: &phase.totals.work,
            idle: &phase.totals.idle,
            configs: configs(profile, &phase.totals.work),
            overlap: ratio(usage.kernel_sum_ns, usage.kernel_ns).max(1.0),
            observed: ratio(usage.kernel_sum_ns, profile.kernel_time_ns()).min(1.0),
        }
    }

    pub fn configs(&self, kernel: KernelId) -> &[(LaunchConfig, Durations)] {
        &self.configs[kernel.index()]
    }

    pub fn kernel_time_ns(&self, kernel: KernelId) -> u64 {
        total(
            self.configs(kernel)
                .iter()
                .map(|(_, launches)| launches.total_ns),
        )
    }

    pub fn share(&self, ns: u64) -> f64 {
        ratio(ns, self.verdict.working_ns).min(1.0)
    }

    /// What a fraction of some kernel time adds to the run, where kernels may overlap.
    pub fn part_ns(&self, kernel_time_ns: u64, fraction: f64) -> u64 {
        (self.judged_ns(kernel_time_ns) as f64 * fraction / self.overlap).round() as u64
    }

    /// A total of the whole profile, scaled to the time that stakes are measured against.
    pub fn observed_ns(&self, total_ns: u64) -> u64 {
        (total_ns as f64 * self.observed).round() as u64
    }

    /// The same for one of its own totals. A phase's were all observed.
    pub fn judged_ns(&self, total_ns: u64) -> u64 {
        self.phase
            .map_or_else(|| self.observed_ns(total_ns), |_| total_ns)
    }

    /// One of its totals for a sentence: in a phase, the part of one step.
    pub fn each(&self, total: u64) -> u64 {
        let steps = self.phase.map_or(1, |phase| phase.summed_steps.max(1));
        (total.saturating_add(steps / 2) / steps).max(total.min(1))
    }

    pub fn duration(&self, total_ns: u64) -> String {
        duration(self.each(total_ns))
    }

    pub fn count(&self, total: u64) -> String {
        count(self.each(total))
    }

    /// Ends a sentence whose figures come from [`Self::each`].
    pub fn a_step(&self) -> &'static str {
        self.phase.map_or("", |_| " in a step")
    }

    /// For a sentence that sets idle time beside totals.
    pub fn while_observed(&self) -> String {
        match self.phase.is_none() && self.observed < 0.99 {
            true => format!(" in the observed {} of the work", percent(self.observed)),
            false => self.a_step().into(),
        }
    }

    /// With no place yet.
    pub fn finding(&self, rule: Rule, at_stake_ns: u64, evidence: String) -> Finding {
        Finding {
            rule,
            at_stake_ns,
            share: self.share(at_stake_ns),
            gain: None,
            kernel: None,
            line: None,
            frame: None,
            rank: None,
            also: Vec::new(),
            evidence,
            advice: rule.advice().into(),
            is_for_caller: false,
        }
    }
}

/// The key with the largest sum of values; the last of them on a tie.
pub fn heaviest<K: Ord>(parts: impl IntoIterator<Item = (K, u64)>) -> Option<(K, u64)> {
    let mut sums = std::collections::BTreeMap::new();
    for (key, value) in parts {
        gpuprof_terms::sum::add(sums.entry(key).or_default(), value);
    }
    sums.into_iter().max_by_key(|&(_, sum)| sum)
}
