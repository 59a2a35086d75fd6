//! The GPU's hardware counters, in the units in which people read them.

use gpuprof_model::{CounterSeries, CounterTotals, GpuId, GpuMetric, Profile};
use serde_json::{Value, json};

use super::{list, rounded};

/// Over all GPUs, so that a large job's page stays small.
const MOST_BUCKETS: usize = 8_000;

fn shown(totals: &CounterTotals, metric: GpuMetric) -> Option<Value> {
    Some(rounded(totals.value(metric)? / metric.unit().1))
}

pub fn means(totals: &CounterTotals) -> Value {
    let mean = |metric: GpuMetric| {
        Some(
            json!({ "label": metric.label(), "unit": metric.unit().0, "value": shown(totals, metric)? }),
        )
    };
    GpuMetric::ALL.into_iter().filter_map(mean).collect()
}

pub fn over_time(profile: &Profile, gpu: GpuId) -> Value {
    let own = profile.counters.iter().filter(|series| series.gpu == gpu);
    own.flat_map(|series| {
        metrics(
            series,
            (MOST_BUCKETS / profile.counters.len()).clamp(200, 2_000),
        )
    })
    .collect()
}

fn metrics(series: &CounterSeries, count: usize) -> Vec<Value> {
    let buckets = series.buckets(count);
    let (start_ns, step_ns) = match (&buckets[..], series.samples.last()) {
        ([(first_ns, _), (second_ns, _), ..], _) => (*first_ns, second_ns - first_ns),
        ([(first_ns, _)], Some(last)) => (*first_ns, last.end_ns() - first_ns),
        _ => return Vec::new(),
    };
    let measured = |&metric: &GpuMetric| {
        buckets
            .iter()
            .any(|(_, totals)| totals.value(metric).is_some())
    };
    let value = |metric: GpuMetric| {
        json!({
            "label": metric.label(),
            "unit": metric.unit().0,
            "start_ns": start_ns,
            "step_ns": step_ns.max(1),
            "values": list(&buckets, |(_, totals)| shown(totals, metric).into()),
        })
    };
    GpuMetric::ALL
        .into_iter()
        .filter(measured)
        .map(value)
        .collect()
}
