//! Why the GPU sat idle.

use gpuprof_report_types::{IdleGroup, Phase, Report};
use gpuprof_terms::format::{duration, percent};

use crate::cells::only;
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, report: &Report, options: Options) {
    if report.summary.idle_ns == 0 {
        return;
    }
    let rows = if options.all {
        &report.idle_functions
    } else {
        &report.idle_causes
    };
    let top = rows.iter().take(options.limit(5));
    let limit = top.filter(|row| options.all || row.share >= 0.01).count();
    let over = only(
        report.gpus.len() > 1,
        format!(" over {} GPUs", report.gpus.len()),
    );
    let total = duration(report.summary.idle_ns)
        + &over
        + &only(!report.phases.is_empty(), " in the whole run");
    if !options.all && keeps_gpu_busy(report) {
        let part = |row: &IdleGroup| format!("{} {}", row.label, percent(row.share));
        let parts: Vec<String> = rows.iter().take(limit.min(3)).map(part).collect();
        out.space();
        return out.paragraph("GPU idle:", format!("{total}: {}.", parts.join(", ")));
    }
    let mut table = Table::bare(&[
        ("Idle", Figure),
        ("Share", Figure),
        ("Cause", Text),
        ("Where", Name),
    ]);
    for row in rows.iter().take(limit) {
        table.row([
            duration(row.idle_ns),
            percent(row.share),
            row.label.into(),
            row.place.clone(),
        ]);
    }
    if rows.iter().skip(limit).map(|row| row.share).sum::<f64>() > 0.05 {
        more(&mut table, rows.len(), limit);
    }
    out.heading("GPU idle", total);
    out.table(table);
}

/// Then the run's idle time is set-up's, which is worth one line.
fn keeps_gpu_busy(report: &Report) -> bool {
    let is_busy = |phase: &Phase| phase.verdict.kernels_ns >= phase.verdict.working_ns / 10 * 9;
    !report.phases.is_empty() && report.phases.iter().all(is_busy)
}
