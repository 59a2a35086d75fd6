//! GPU time by the line of host code that caused it.

use gpuprof_report_types::{CallSite, Report};
use gpuprof_terms::format::{count, counted};

use crate::cells::{only, share, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let (rows, limit) = (&report.call_sites, options.limit(4));
    if rows.iter().all(|row| row.frame.is_none()) {
        return;
    }
    let mut table = Table::bare(&[
        ("GPU time", Figure),
        ("Share", Figure),
        ("Caller", Name),
        ("Launched", Name),
        ("Hottest line", Faint),
    ]);
    let shown = || rows.iter().take(limit);
    for row in shown() {
        let (hottest, mark) = (row.hot_lines.first(), only(row.hot_lines_estimated, "~"));
        table.row([
            time(row.gpu_time_ns),
            share(row.share),
            row.label.clone() + &only(row.borrowed, " (borrowed)"),
            launched(row),
            hottest
                .map(|hot| format!("hottest {mark}{}", hot.line.place))
                .unwrap_or_default(),
        ]);
    }
    more(&mut table, rows.len(), limit);
    let mut remarks = Vec::new();
    if shown().any(|row| row.hot_lines_estimated) {
        remarks.push(
            "~ is an estimate: the kernel has other callers (--exact measures it, much slower)",
        );
    }
    if shown().any(|row| row.borrowed) {
        remarks.push("borrowed: another thread launched while this line waited");
    }
    out.heading("GPU time by caller", remarks.join("; "));
    out.table(table);
}

fn launched(row: &CallSite) -> String {
    match &row.kernels[..] {
        [] => counted(row.transfers, "transfer"),
        [kernel] => format!("{} × {}", count(kernel.launches), &*kernel.name),
        kernels => format!(
            "{} of {}",
            counted(row.launches, "launch"),
            counted(kernels.len() as u64, "kernel")
        ),
    }
}
