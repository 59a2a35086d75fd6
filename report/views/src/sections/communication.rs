//! Exposed communication.

use gpuprof_report_types::Report;
use gpuprof_terms::format::{bytes, count, duration};

use crate::cells::{or_dash, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let Some(communication) = &report.communication else {
        return;
    };
    out.heading("Communication", "");
    let caveat = communication.caveat.clone().unwrap_or_default();
    out.paragraph(&communication.headline, caveat);
    let (rows, limit) = (&communication.collectives, options.limit(3));
    let mut table = Table::titled(&[
        ("Operation", Text),
        ("Ranks", Figure),
        ("Size", Figure),
        ("Launches", Figure),
        ("GPU time", Figure),
        ("Exposed", Figure),
        ("Waiting", Figure),
        ("Bus rate", Figure),
        ("Kernel", Name),
    ]);
    for row in rows.iter().take(limit) {
        let rate = row.bytes_per_s.map(|it| format!("{}/s", bytes(it as u64)));
        table.row([
            row.operation.into(),
            or_dash(row.ranks.map(|ranks| count(ranks.into()))),
            or_dash(row.bytes.map(bytes)),
            count(row.launches),
            duration(row.time_ns),
            duration(row.exposed_ns),
            time(row.waiting_ns),
            or_dash(rate),
            row.name.clone().unwrap_or_default(),
        ]);
    }
    more(&mut table, rows.len(), limit);
    out.table(table);
}
