//! GPU counters: each GPU's over time, and each kernel's own.

use gpuprof_report_types::{GpuCounters, Kernel, Metrics, Report};
use gpuprof_terms::GpuMetric;
use gpuprof_terms::format::{count, counted, duration};

use crate::document::{Document, Kind, Table};
use crate::options::{Options, more};

const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let (all, limit) = (
        report.gpu_counters.as_deref().unwrap_or_default(),
        options.limit(2),
    );
    for series in all.iter().take(limit) {
        let title = match report.gpus.get(series.gpu as usize) {
            Some(gpu) if report.gpus.len() > 1 => format!("Counters of {}", gpu.label),
            _ => "GPU counters".into(),
        };
        let (samples, time) = (
            counted(series.mean.samples, "sample"),
            duration(series.mean.sampled_ns),
        );
        out.heading(title, format!("the whole device, {samples} in {time}"));
        out.table(over_time(series));
    }
    if let Some(hidden @ 1..) = all.len().checked_sub(limit) {
        out.paragraph(
            "",
            format!(
                "… and the counters of {} (--all)",
                counted(hidden as u64, "more GPU")
            ),
        );
    }
    by_kernel(out, &report.kernels, options.limit(5));
}

fn over_time(series: &GpuCounters) -> Table {
    let mut table = Table::titled(&[
        ("Counter", Kind::Text),
        ("Mean", Kind::Figure),
        ("Highest", Kind::Figure),
        ("Over time", Kind::Text),
    ]);
    for metric in GpuMetric::ALL {
        let full = match metric.unit() {
            ("%", _) => 100.0,
            _ => series.highest.value(metric).unwrap_or(0.0),
        };
        let level = |value: f64| LEVELS[((value / full * 7.0).ceil() as usize).min(7)];
        let strip = series
            .outline
            .iter()
            .map(|step| step.value(metric).map_or(' ', level));
        table.row([
            metric.label().into(),
            shown(metric, &series.mean.metrics),
            shown(metric, &series.highest),
            strip.collect(),
        ]);
    }
    table
}

pub fn by_kernel(out: &mut Document, kernels: &[Kernel], limit: usize) {
    let rows: Vec<_> = kernels
        .iter()
        .filter_map(|kernel| Some((&kernel.name, kernel.gpu_counters.as_ref()?)))
        .collect();
    if rows.is_empty() {
        return;
    }
    let titles = [
        "Read",
        "Write",
        "Of peak",
        "SM",
        "Warp instr.",
        "Tensor",
        "Samples",
    ];
    let figures = titles.map(|title| (title, Kind::Figure));
    let mut table = Table::titled(&[&[("Kernel", Kind::Name)], &figures[..]].concat());
    for (name, counters) in rows.iter().take(limit) {
        let values = GpuMetric::ALL.map(|metric| shown(metric, &counters.metrics));
        table.row(
            [name.to_string()]
                .into_iter()
                .chain(values)
                .chain([count(counters.samples)]),
        );
    }
    more(&mut table, rows.len(), limit);
    out.heading(
        "GPU counters by kernel",
        "from the samples in which it ran alone",
    );
    out.table(table);
}

fn shown(metric: GpuMetric, metrics: &Metrics) -> String {
    metrics
        .value(metric)
        .map_or("not counted".into(), |value| metric.shown(value))
}
