//! Each GPU's busy time, counters and memory over the run.

use gpuprof_model::{CounterSeries, CounterTotals, Gpu, GpuId, Profile};
use gpuprof_report_types::page::{Activity, Series};
use gpuprof_terms::GpuMetric;
use gpuprof_terms::sum::ratio;

use super::memory;

/// Of a counter over all GPUs, so that a large job's page stays small.
const MOST_STEPS: usize = 8_000;

pub fn of_gpus(profile: &Profile) -> Vec<Activity> {
    let steps = (MOST_STEPS / profile.counters.len().max(1)).clamp(200, 2_000);
    let activity = |(id, gpu)| {
        let own = profile.counters.iter().filter(|series| series.gpu == id);
        let (busy, counters) = (busy(gpu), own.flat_map(|series| counters(series, steps)));
        Activity {
            counters: counters.chain(memory::series(profile, id, &busy)).collect(),
            busy,
        }
    };
    GpuId::all(profile).map(activity).collect()
}

/// Each step's share is of the time that was observed in it.
fn busy(gpu: &Gpu) -> Series {
    let (start_ns, step_ns) = (gpu.activity.start_ns, gpu.activity.bucket_ns.max(1));
    let edge_ns = |step: u64| start_ns.saturating_add(step.saturating_mul(step_ns));
    let share = |(step, &busy_ns)| {
        let seen_ns = (gpu.observed.seen).total_within_ns(edge_ns(step)..edge_ns(step + 1));
        (seen_ns > 0).then(|| 100.0 * ratio(busy_ns, seen_ns) as f32)
    };
    let mut values: Vec<_> = (0..).zip(&gpu.activity.busy_ns).map(share).collect();
    while values.last() == Some(&None) {
        values.pop();
    }
    Series {
        label: "busy",
        unit: "%",
        start_ns,
        step_ns,
        full: 100.0,
        values,
    }
}

/// In the metric's unit.
pub fn reading(totals: &CounterTotals, metric: GpuMetric) -> Option<f64> {
    Some(totals.value(metric)? / metric.unit().1)
}

fn counters(series: &CounterSeries, steps: usize) -> Vec<Series> {
    let buckets = series.buckets(steps);
    let (start_ns, step_ns) = match (&buckets[..], series.samples.last()) {
        ([(first_ns, _), (second_ns, _), ..], _) => (*first_ns, second_ns - first_ns),
        ([(first_ns, _)], Some(last)) => (*first_ns, last.end_ns() - first_ns),
        _ => return Vec::new(),
    };
    let of_metric = |metric: GpuMetric| {
        let values: Vec<_> = (buckets.iter())
            .map(|(_, totals)| reading(totals, metric).map(|value| value as f32))
            .collect();
        let highest = values.iter().flatten().copied().reduce(f32::max)?;
        let (unit, _) = metric.unit();
        Some(Series {
            label: metric.label(),
            unit,
            start_ns,
            step_ns: step_ns.max(1),
            full: if unit == "%" { 100.0 } else { highest },
            values,
        })
    };
    GpuMetric::ALL.into_iter().filter_map(of_metric).collect()
}
