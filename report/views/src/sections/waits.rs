//! Where host threads waited for the GPU.

use gpuprof_report_types::Report;
use gpuprof_terms::format::{count, duration, percent};

use crate::document::{Document, Kind::*, Table};
use crate::options::Options;

/// In the summary only the waits that are a tenth of the run.
pub fn section(out: &mut Document, report: &Report, options: Options) {
    let mut table = Table::bare(&[
        ("Host time", Figure),
        ("Share", Figure),
        ("Caller", Name),
        ("Calls", Name),
    ]);
    let rows = report
        .waiting_lines
        .iter()
        .filter(|row| options.all || row.blocks && row.share > 0.1);
    for row in rows.take(options.limit(2)) {
        table.row([
            duration(row.host_ns),
            percent(row.share),
            row.place.clone(),
            format!("{} × {}", count(row.calls), &*row.api),
        ]);
    }
    if !table.rows.is_empty() {
        out.heading("Host waiting for the GPU", "");
        out.table(table);
    }
}
