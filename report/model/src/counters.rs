//! The GPU's hardware counters, over time and summed.

use gpuprof_record::GpuCounter;
use gpuprof_terms::GpuMetric;

use crate::ids::GpuId;

const COUNTERS: usize = GpuCounter::ALL.len();

/// Those that it is the sum of.
fn counters_of(metric: GpuMetric) -> &'static [GpuCounter] {
    use GpuCounter::*;
    match metric {
        GpuMetric::DramRead => &[DramReadBytes],
        GpuMetric::DramWrite => &[DramWriteBytes],
        GpuMetric::DramOfPeak => &[DramReadPercent, DramWritePercent],
        GpuMetric::SmActive => &[SmActivePercent],
        GpuMetric::Instructions => &[Instructions],
        GpuMetric::TensorActive => &[TensorActivePercent],
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CounterSample {
    pub start_ns: u64,
    pub duration_ns: u64,
    /// In the order of [`GpuCounter::ALL`]; NaN where there is none.
    pub values: [f32; COUNTERS],
}

impl CounterSample {
    pub fn end_ns(&self) -> u64 {
        self.start_ns.saturating_add(self.duration_ns)
    }

    pub fn value(&self, metric: GpuMetric) -> Option<f64> {
        [self].into_iter().collect::<CounterTotals>().value(metric)
    }
}

/// All the samples of one GPU. They count the whole device, other programs' work too.
#[derive(Clone, Debug)]
pub struct CounterSeries {
    pub gpu: GpuId,
    /// False when its times may be some milliseconds off.
    pub aligned: bool,
    /// Their starts and their ends both rise.
    pub samples: Vec<CounterSample>,
}

impl CounterSeries {
    /// The sampled time, cut into at most `count` equal parts: each one's start and totals.
    pub fn buckets(&self, count: usize) -> Vec<(u64, CounterTotals)> {
        let (Some(first), Some(last)) = (self.samples.first(), self.samples.last()) else {
            return Vec::new();
        };
        let count = count.clamp(1, self.samples.len());
        let width_ns = (last.end_ns() - first.start_ns)
            .div_ceil(count as u64)
            .max(1);
        let start = |place: usize| {
            first
                .start_ns
                .saturating_add(width_ns.saturating_mul(place as u64))
        };
        let mut buckets: Vec<_> = (0..count)
            .map(|place| (start(place), CounterTotals::default()))
            .collect();
        for sample in &self.samples {
            let place = (sample.start_ns - first.start_ns).saturating_add(sample.duration_ns / 2)
                / width_ns;
            buckets[(place as usize).min(count - 1)]
                .1
                .add(sample, sample.duration_ns);
        }
        buckets
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CounterTotals {
    pub samples: u64,
    pub time_ns: u64,
    /// For each counter: its rate times nanoseconds, and the nanoseconds for which it had a value.
    sums: [(f64, f64); COUNTERS],
}

impl CounterTotals {
    /// Takes all that the sample counted to have happened in `within_ns` of it.
    pub fn add(&mut self, sample: &CounterSample, within_ns: u64) {
        self.samples += 1;
        gpuprof_terms::sum::add(&mut self.time_ns, within_ns);
        for ((counter, value), (amount, time_ns)) in GpuCounter::ALL
            .into_iter()
            .zip(sample.values)
            .zip(&mut self.sums)
        {
            if value.is_finite() && value >= 0.0 {
                let accumulates = matches!(
                    counter,
                    GpuCounter::DramReadBytes
                        | GpuCounter::DramWriteBytes
                        | GpuCounter::Instructions
                );
                *amount += f64::from(value)
                    * if accumulates {
                        1e9
                    } else {
                        sample.duration_ns as f64
                    };
                *time_ns += within_ns as f64;
            }
        }
    }

    /// The mean, in the unit that [`GpuMetric::key`] names. `None` if it was not measured.
    pub fn value(&self, metric: GpuMetric) -> Option<f64> {
        let mean = |&counter: &GpuCounter| {
            Some(self.sums[counter as usize])
                .filter(|sum| sum.1 > 0.0)
                .map(|(amount, time_ns)| amount / time_ns)
        };
        let value: f64 = counters_of(metric).iter().map(mean).sum::<Option<_>>()?;
        Some(if metric.unit().0 == "%" {
            value.min(100.0)
        } else {
            value
        })
    }
}

impl<'a> FromIterator<&'a CounterSample> for CounterTotals {
    fn from_iter<I: IntoIterator<Item = &'a CounterSample>>(samples: I) -> Self {
        let mut totals = Self::default();
        samples
            .into_iter()
            .for_each(|sample| totals.add(sample, sample.duration_ns));
        totals
    }
}
