//! How long one entry into an NVTX range takes.

use gpuprof_report_types::Report;
use gpuprof_terms::format::{duration, shortened};

use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

/// The summary leaves out ranges with too few entries for a spread to mean much.
const FEWEST_ENTRIES: u64 = 10;

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let fewest = if options.all { 2 } else { FEWEST_ENTRIES };
    let rows = (report.ranges.iter()).filter(|row| row.count >= fewest && !row.operator);
    let mut rows: Vec<_> = rows
        .filter_map(|row| {
            Some((
                row,
                row.host_p50_ns?,
                row.host_p99_ns?,
                row.slowest_entry.as_ref()?,
            ))
        })
        .collect();
    if rows.is_empty() {
        return;
    }
    rows.sort_by_key(|(row, ..)| std::cmp::Reverse(row.host_ns));
    let limit = options.limit(3);
    let mut table = Table::bare(&[
        ("Median", Figure),
        ("Range", Code),
        ("99th percentile", Faint),
        ("Slowest", Faint),
    ]);
    for &(row, p50_ns, p99_ns, slowest) in rows.iter().take(limit) {
        table.row([
            duration(p50_ns),
            shortened(&row.name, 200),
            format!("p99 {}", duration(p99_ns)),
            format!("slowest {slowest}"),
        ]);
    }
    more(&mut table, rows.len(), limit);
    out.heading("Latency of NVTX ranges", "the median, on the host");
    out.table(table);
}
