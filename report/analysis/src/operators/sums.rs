//! The figures of one row, and the speed that they give.

use std::collections::BTreeSet;

use gpuprof_model::{Durations, Gpu, Profile, Range};
use gpuprof_report_types::Speed;
use gpuprof_terms::format::{bytes, flops, percent};
use gpuprof_terms::sum::add;

use super::launched::Launched;
use super::peaks;
use super::precision::Precision;

/// FLOPs or bytes.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    /// Of all calls whose shapes give it.
    all: Option<f64>,
    /// Of those that have GPU time too, and that time.
    timed: f64,
    pub timed_ns: u64,
    /// How long the same would take at the GPUs' peaks.
    at_peak_s: f64,
    pub no_peak_ns: u64,
}

impl Amount {
    fn merge(&mut self, other: &Self) {
        self.all = [self.all, other.all]
            .into_iter()
            .flatten()
            .reduce(|a, b| a + b);
        self.timed += other.timed;
        self.at_peak_s += other.at_peak_s;
        add(&mut self.timed_ns, other.timed_ns);
        add(&mut self.no_peak_ns, other.no_peak_ns);
    }

    fn whole_number(&self) -> Option<u64> {
        self.all
            .filter(|&all| all < u64::MAX as f64)
            .map(|all| all as u64)
    }

    fn per_s(&self) -> Option<f64> {
        (self.timed_ns > 0)
            .then(|| self.timed / self.timed_ns as f64 * 1e9)
            .filter(|it| it.is_finite())
    }

    /// Calls with no known peak count as having done nothing, so they may be only a trifle. Beyond the
    /// peak, a cache served the data or the shapes overstate the work.
    fn peak_share(&self) -> Option<f64> {
        let share = self.at_peak_s * 1e9 / self.timed_ns as f64;
        (self.no_peak_ns <= self.timed_ns / 100 && share <= 1.0).then_some(share)
    }
}

#[derive(Default)]
pub struct Sums {
    pub work: Durations,
    pub calls: Option<u64>,
    pub host_ns: Option<u64>,
    pub arithmetic: Amount,
    pub memory: Amount,
    /// The time whose bytes are known, and whose FLOPs are not.
    pub memory_only_ns: u64,
    at_most: bool,
    precisions: BTreeSet<Precision>,
}

impl Sums {
    pub fn of(profile: &Profile, range: &Range, own: &Launched) -> Self {
        // With spans missing, there is no telling how many calls the work belongs to.
        let spans = if range.partial { 0 } else { range.spans };
        let (calls, timed_calls) = (own.calls(spans), own.timed_calls(spans));
        let amount = |each: Option<f64>, peak_of: &dyn Fn(&Gpu) -> Option<f64>| {
            let mut peaks = own.gpus.iter().map(|&gpu| peak_of(&profile[gpu]));
            let first = peaks.next().flatten();
            let peak = first.filter(|_| peaks.all(|other| other == first));
            let timed = each.zip(timed_calls).map(|(each, calls)| each * calls);
            let timed_ns = timed.map_or(0, |_| own.work.total_ns);
            Amount {
                all: each.zip(calls).map(|(each, calls)| each * calls as f64),
                timed: timed.unwrap_or(0.0),
                timed_ns,
                at_peak_s: timed.zip(peak).map_or(0.0, |(timed, peak)| timed / peak),
                no_peak_ns: peak.map_or(timed_ns, |_| 0),
            }
        };
        let arithmetic = amount(own.cost.flops, &|gpu| {
            peaks::flops_per_s(gpu, own.precision?)
        });
        let memory = amount(own.cost.bytes, &peaks::bytes_per_s);
        Self {
            work: own.work,
            calls,
            host_ns: (spans > 0).then_some(range.host_ns),
            arithmetic,
            memory,
            memory_only_ns: memory.timed_ns.saturating_sub(arithmetic.timed_ns),
            at_most: own.cost.at_most,
            precisions: own.precision.into_iter().collect(),
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let sum = |a: Option<u64>, b| [a, b].into_iter().flatten().reduce(u64::saturating_add);
        self.work.merge(&other.work);
        self.calls = sum(self.calls, other.calls);
        self.host_ns = sum(self.host_ns, other.host_ns);
        self.arithmetic.merge(&other.arithmetic);
        self.memory.merge(&other.memory);
        add(&mut self.memory_only_ns, other.memory_only_ns);
        self.at_most |= other.at_most;
        self.precisions.extend(&other.precisions);
    }

    pub fn flops(&self) -> Option<u64> {
        self.arithmetic.whole_number()
    }

    pub fn bytes(&self) -> Option<u64> {
        self.memory.whole_number()
    }

    pub fn speed(&self) -> Option<Speed> {
        let (flops_per_s, bytes_per_s) = (self.arithmetic.per_s(), self.memory.per_s());
        let names: Vec<_> = self.precisions.iter().map(|it| it.name()).collect();
        let precision = (!names.is_empty()).then(|| names.join(" and "));
        let (flops_peak_share, bytes_peak_share) =
            (self.arithmetic.peak_share(), self.memory.peak_share());
        let of_arithmetic = flops_per_s.map(|rate| {
            let peak = precision.as_ref().zip(flops_peak_share);
            let peak = peak.map(|(name, share)| format!(", {} of {name} peak", percent(share)));
            let bound = if self.at_most { "at most " } else { "" };
            format!("{bound}{}/s{}", flops(rate), peak.unwrap_or_default())
        });
        let of_memory = bytes_per_s.map(|rate| {
            let peak = bytes_peak_share.map(|share| format!(", {} of memory peak", percent(share)));
            format!("{}/s{}", bytes(rate as u64), peak.unwrap_or_default())
        });
        // A product with a thin factor is bound by memory, and its FLOP/s would mislead.
        let text = match flops_peak_share.is_some() && bytes_peak_share > flops_peak_share {
            true => of_memory,
            false => of_arithmetic.or(of_memory),
        };
        Some(Speed {
            text: text?,
            flops_per_s,
            at_most: self.at_most,
            precision,
            flops_peak_share,
            bytes_per_s,
            bytes_peak_share,
        })
    }
}
