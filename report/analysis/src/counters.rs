//! GPU counters: each GPU's over time, and their means.

use gpuprof_model::{CounterSeries, CounterTotals};
use gpuprof_report_types::{CounterStep, Counters, GpuCounters, Metrics};

use crate::context::Context;

/// A longer series is averaged.
const STEPS: usize = 1000;
const OUTLINE_STEPS: usize = 32;

pub fn means(totals: &CounterTotals) -> Counters {
    Counters {
        samples: totals.samples,
        sampled_ns: totals.time_ns,
        metrics: Metrics::new(&|metric| totals.value(metric)),
    }
}

pub fn section(cx: &Context) -> Option<Vec<GpuCounters>> {
    let step = |(start_ns, totals)| CounterStep {
        counters: means(&totals),
        start_ns,
    };
    let row = |series: &CounterSeries| GpuCounters {
        gpu: series.gpu.0,
        times_are_exact: series.aligned,
        mean: means(&series.samples.iter().collect()),
        highest: Metrics::new(&|metric| {
            let values = series
                .samples
                .iter()
                .filter_map(|sample| sample.value(metric));
            values.reduce(f64::max)
        }),
        over_time: cx.detail(|| series.buckets(STEPS).into_iter().map(step).collect()),
        outline: series
            .buckets(OUTLINE_STEPS)
            .iter()
            .map(|(_, totals)| means(totals).metrics)
            .collect(),
    };
    let all = &cx.profile.counters;
    (!all.is_empty()).then(|| all.iter().map(row).collect())
}
