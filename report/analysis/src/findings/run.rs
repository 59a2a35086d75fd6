//! What every rule reads.

use gpuprof_model::Profile;
use gpuprof_report_types::{Rule, Verdict};
use gpuprof_terms::format::percent;
use gpuprof_terms::sum::ratio;

use super::finding::Finding;
use crate::verdict::of_observed_time;

/// A profile with the times that stakes are measured against.
pub struct Run<'a> {
    pub profile: &'a Profile,
    pub verdict: Verdict,
    /// How many kernels ran at once while any did. At least 1.
    pub overlap: f64,
    /// The fraction of the kernel time that lies in the observed time. Totals cover the rest too.
    observed: f64,
}

impl<'a> Run<'a> {
    pub fn of(profile: &'a Profile) -> Option<Self> {
        let verdict = of_observed_time(profile)?;
        let observed_ns = profile.observed_kernel_time_ns();
        let unobserved_ns = profile.kernel_time_ns() - observed_ns;
        Some(Self {
            profile,
            overlap: ratio(observed_ns, verdict.kernels_ns).max(1.0),
            observed: 1.0 - ratio(unobserved_ns, profile.kernel_time_ns()),
            verdict,
        })
    }

    pub fn share(&self, ns: u64) -> f64 {
        ratio(ns, self.verdict.working_ns).min(1.0)
    }

    /// What a fraction of some kernel time adds to the run, where kernels may overlap.
    pub fn part_ns(&self, kernel_time_ns: u64, fraction: f64) -> u64 {
        (kernel_time_ns as f64 * fraction * self.observed / self.overlap).round() as u64
    }

    /// A total of the whole run, scaled to the observed time that stakes are measured against.
    pub fn observed_ns(&self, total_ns: u64) -> u64 {
        (total_ns as f64 * self.observed).round() as u64
    }

    /// For a sentence that sets idle time beside totals.
    pub fn while_observed(&self) -> String {
        match self.observed < 0.99 {
            true => format!(" in the observed {} of the work", percent(self.observed)),
            false => String::new(),
        }
    }

    /// With no place yet.
    pub fn finding(&self, rule: Rule, at_stake_ns: u64, evidence: String) -> Finding {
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
