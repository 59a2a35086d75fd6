//! Counts of PC samples, and shares with their error.

use std::collections::BTreeMap;

use gpuprof_terms::Share;
use gpuprof_terms::sum::add;

use crate::ids::{ProcessId, Text};

/// Under this many samples, a kernel's shares are called too few to trust.
pub const FEW_SAMPLES: u64 = 100;

/// A raw count, and the cycles that it stands for: the sampling period can change within a run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Samples {
    pub count: u64,
    pub cycles: f64,
    cycles_squared: f64,
}

impl Samples {
    pub fn new(count: u64, period: u8) -> Self {
        let each = 2f64.powi(period.into());
        Self {
            count,
            cycles: count as f64 * each,
            cycles_squared: count as f64 * each * each,
        }
    }

    pub fn merge(&mut self, other: Self) {
        add(&mut self.count, other.count);
        self.cycles += other.cycles;
        self.cycles_squared += other.cycles_squared;
    }

    /// `count` of these samples.
    pub fn part(self, count: u64) -> Self {
        let fraction = gpuprof_terms::sum::ratio(count, self.count);
        Self {
            count,
            cycles: self.cycles * fraction,
            cycles_squared: self.cycles_squared * fraction,
        }
    }

    /// How many samples of equal weight would be as precise.
    pub fn effective_count(self) -> f64 {
        if self.count == 0 {
            0.0
        } else {
            self.cycles * self.cycles / self.cycles_squared
        }
    }

    /// Weighted by period, with Wilson's interval.
    pub fn share_of(self, whole: Self) -> Share {
        const Z: f64 = 1.96;
        if whole.count == 0 {
            return Share {
                value: 0.0,
                low: 0.0,
                high: 1.0,
            };
        }
        let (value, n) = (
            (self.cycles / whole.cycles).min(1.0),
            whole.effective_count(),
        );
        let scale = 1.0 + Z * Z / n;
        let centre = (value + Z * Z / (2.0 * n)) / scale;
        let half = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt() / scale;
        Share {
            value,
            low: (centre - half).clamp(0.0, value),
            high: (centre + half).clamp(value, 1.0),
        }
    }
}

impl std::iter::Sum for Samples {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.for_each(|part| sum.merge(part));
        sum
    }
}

/// Samples by stall reason, named like `long_scoreboard`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stalls(pub BTreeMap<Text, Samples>);

impl Stalls {
    pub fn add(&mut self, reason: &Text, samples: Samples) {
        if samples.count > 0 {
            self.0.entry(reason.clone()).or_default().merge(samples);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (reason, &samples) in &other.0 {
            self.add(reason, samples);
        }
    }

    pub fn total(&self) -> Samples {
        self.0.values().copied().sum()
    }

    pub fn of(&self, reason: &str) -> Samples {
        self.0.get(reason).copied().unwrap_or_default()
    }

    /// Heaviest first.
    pub fn ranked(&self) -> Vec<(&str, Samples)> {
        let mut ranked: Vec<_> = self
            .0
            .iter()
            .map(|(reason, &samples)| (&**reason, samples))
            .collect();
        ranked.sort_by(|a, b| b.1.cycles.total_cmp(&a.1.cycles));
        ranked
    }

    pub fn main(&self) -> Option<&str> {
        self.ranked().first().map(|&(reason, _)| reason)
    }
}

/// PC sampling over the whole profile.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sampling {
    /// The processes that held a sampler, whose lines the profile shows.
    pub samplers: Vec<ProcessId>,
    /// Rising. Each SM was sampled once in 2^period cycles.
    pub periods: Vec<u8>,
    /// Recorded with `--exact`.
    pub serialized: bool,
    /// Dropped by the hardware. They belong to no kernel.
    pub dropped: u64,
    /// In the driver's own kernels, which have no PC.
    pub non_user: u64,
    /// Lost on the way to the disk.
    pub lost: u64,
}
