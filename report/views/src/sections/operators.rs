//! GPU time by PyTorch operator.

use gpuprof_report_types::Report;
use gpuprof_terms::format::counted;

use crate::cells::{share, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let (rows, limit) = (&report.operators, options.limit(4));
    if rows.is_empty() {
        return;
    }
    let mut table = Table::bare(&[
        ("GPU time", Figure),
        ("Share", Figure),
        ("Operator", Name),
        ("Launches", Faint),
    ]);
    for row in rows.iter().take(limit) {
        table.row([
            time(row.gpu_time_ns),
            share(row.share),
            row.name.clone(),
            counted(row.operations, "launch"),
        ]);
    }
    more(&mut table, rows.len(), limit);
    out.heading("GPU time by operator", "");
    out.table(table);
}
