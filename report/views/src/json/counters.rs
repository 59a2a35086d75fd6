//! GPU counters as JSON.

use gpuprof_model::{CounterSeries, CounterTotals, GpuMetric, Profile};
use serde_json::{Value, json};

/// The most steps that a GPU's series has; a longer one is averaged.
const STEPS: usize = 1000;

pub fn totals(totals: &CounterTotals) -> Value {
    let mut row = json!({ "samples": totals.samples, "sampled_ns": totals.time_ns });
    for metric in GpuMetric::ALL {
        row[metric.key()] = totals.value(metric).into();
    }
    row
}

pub fn of_gpus(profile: &Profile) -> Value {
    let step = |(start_ns, own): &(u64, CounterTotals)| {
        let mut row = totals(own);
        row["start_ns"] = (*start_ns).into();
        row
    };
    let gpu = |series: &CounterSeries| {
        json!({
            "gpu": series.gpu.0,
            "times_are_exact": series.aligned,
            "mean": totals(&series.samples.iter().collect()),
            "over_time": series.buckets(STEPS).iter().map(step).collect::<Value>(),
        })
    };
    if profile.counters.is_empty() {
        Value::Null
    } else {
        profile.counters.iter().map(gpu).collect()
    }
}
