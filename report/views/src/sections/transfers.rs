//! Copies, memsets and migrations.

use gpuprof_report_types::Report;
use gpuprof_terms::format::{bytes, count};

use crate::cells::{or_dash, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

/// In the summary only where they are a third of all GPU time.
pub fn section(out: &mut Document, report: &Report, options: Options) {
    let (rows, limit) = (&report.transfers, options.limit(3));
    let light = report.summary.transfer_time_ns < report.summary.kernel_time_ns / 2;
    if rows.is_empty() || light && !options.all {
        return;
    }
    let mut table = Table::titled(&[
        ("Transfer", Text),
        ("GPU time", Figure),
        ("Count", Figure),
        ("Size", Figure),
        ("Rate", Figure),
    ]);
    for row in rows.iter().take(limit) {
        table.row([
            row.kind.clone(),
            time(row.gpu_time_ns),
            count(row.count),
            bytes(row.bytes),
            or_dash(
                row.bytes_per_s
                    .map(|rate| format!("{}/s", bytes(rate as u64))),
            ),
        ]);
    }
    more(&mut table, rows.len(), limit);
    out.space();
    out.table(table);
}
