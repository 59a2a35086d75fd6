//! Why the GPU sat idle.

use gpuprof_report_types::Report;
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
    let over = only(
        report.gpus.len() > 1,
        format!(" over {} GPUs", report.gpus.len()),
    );
    out.heading("GPU idle", duration(report.summary.idle_ns) + &over);
    out.table(table);
}
