//! GPU counters: each GPU's over time, and each kernel's own.

use gpuprof_model::{CounterSeries, CounterTotals, GpuMetric, Kernel, Profile};
use gpuprof_terms::format::{count, counted, duration};

use super::more;
use crate::Options;
use crate::document::{Document, Kind, Table};

const STRIP_WIDTH: usize = 32;
const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn section(out: &mut Document, profile: &Profile, options: &Options) {
    for series in profile.counters.iter().take(options.limit(2)) {
        let totals: CounterTotals = series.samples.iter().collect();
        let title = if profile.gpus.len() > 1 {
            format!("Counters of GPU {}", series.gpu.0)
        } else {
            "GPU counters".into()
        };
        out.heading(
            title,
            format!(
                "the whole device, {} in {}",
                counted(totals.samples, "sample"),
                duration(totals.time_ns)
            ),
        );
        out.table(over_time(series, &totals));
    }
    if let Some(hidden @ 1..) = profile.counters.len().checked_sub(options.limit(2)) {
        out.paragraph(
            "",
            format!(
                "… and the counters of {} (--all)",
                counted(hidden as u64, "more GPU")
            ),
        );
    }
    let kernels: Vec<&Kernel> = profile
        .kernels
        .iter()
        .filter(|kernel| kernel.counters.is_some())
        .collect();
    by_kernel(out, &kernels, options.limit(5));
}

fn over_time(series: &CounterSeries, totals: &CounterTotals) -> Table {
    let mut table = Table::titled(&[
        ("Counter", Kind::Text),
        ("Mean", Kind::Figure),
        ("Highest", Kind::Figure),
        ("Over time", Kind::Text),
    ]);
    let buckets = series.buckets(STRIP_WIDTH);
    for metric in GpuMetric::ALL {
        let highest = series
            .samples
            .iter()
            .filter_map(|sample| sample.value(metric))
            .reduce(f64::max);
        let full = if metric.unit().0 == "%" {
            100.0
        } else {
            highest.unwrap_or(0.0)
        };
        let level = |value: f64| LEVELS[((value / full * 7.0).ceil() as usize).min(7)];
        let strip = buckets
            .iter()
            .map(|(_, bucket)| bucket.value(metric).map_or(' ', level))
            .collect();
        table.row([
            metric.label().into(),
            shown(metric, totals.value(metric)),
            shown(metric, highest),
            strip,
        ]);
    }
    table
}

pub fn by_kernel(out: &mut Document, kernels: &[&Kernel], limit: usize) {
    let rows: Vec<_> = kernels
        .iter()
        .filter_map(|kernel| Some((&kernel.name, kernel.counters.as_ref()?)))
        .collect();
    if rows.is_empty() {
        return;
    }
    let titles = ["Read", "Write", "Of peak", "SM", "Warp instr.", "Tensor"]
        .map(|title| (title, Kind::Figure));
    let mut table = Table::titled(
        &[
            &[("Kernel", Kind::Name)],
            &titles[..],
            &[("Samples", Kind::Figure)],
        ]
        .concat(),
    );
    for (name, totals) in rows.iter().take(limit) {
        let values = GpuMetric::ALL.map(|metric| shown(metric, totals.value(metric)));
        table.row(
            [name.to_string()]
                .into_iter()
                .chain(values)
                .chain([count(totals.samples)]),
        );
    }
    more(&mut table, rows.len(), limit);
    out.heading(
        "GPU counters by kernel",
        "from the samples in which it ran alone",
    );
    out.table(table);
}

fn shown(metric: GpuMetric, value: Option<f64>) -> String {
    let (unit, scale) = metric.unit();
    match value.map(|value| value / scale) {
        None => "not counted".into(),
        Some(percent) if unit == "%" => gpuprof_terms::format::percent(percent / 100.0),
        Some(value) => format!("{value:.*} {unit}", if value < 10.0 { 2 } else { 0 }),
    }
}
