//! GPU time by PyTorch operator, and by shape.

use std::cmp::Reverse;

use gpuprof_report_types::{Operator, Pass, Report, Speed};
use gpuprof_terms::format::{counted, flops, shortened};

use crate::cells::{only, share, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let rows = &report.operators;
    match &report.operator_coverage {
        Some(coverage) => {
            let scope = only(!report.phases.is_empty(), "in all, not for one step");
            out.heading("GPU time by operator", &*scope);
            out.table(by_name(rows, options.limit(6)));
            by_shape(out, rows, options.limit(6));
            out.paragraph("", &*coverage.text);
        }
        None if rows.iter().any(|row| row.calls.is_some()) => {
            out.heading(
                "Host time by operator",
                "with the operators that each calls",
            );
            out.table(on_the_host(rows, options.limit(6)));
        }
        None if !rows.is_empty() => {
            out.heading(
                "GPU time by operator",
                "record --pytorch adds shapes and speeds",
            );
            out.table(from_stacks(rows, options.limit(4)));
        }
        None => {}
    }
}

fn speed(speed: &Option<Speed>) -> String {
    speed.as_ref().map(|it| it.text.clone()).unwrap_or_default()
}

fn table_of(
    mut table: Table,
    rows: &[Operator],
    limit: usize,
    cells: fn(&Operator) -> Vec<String>,
) -> Table {
    rows.iter()
        .take(limit)
        .for_each(|row| table.row(cells(row)));
    more(&mut table, rows.len(), limit);
    table
}

fn from_stacks(rows: &[Operator], limit: usize) -> Table {
    let columns = [
        ("GPU time", Figure),
        ("Share", Figure),
        ("Operator", Name),
        ("Launches", Faint),
    ];
    table_of(Table::bare(&columns), rows, limit, |row| {
        let launches = counted(row.operations, "launch");
        vec![
            time(row.gpu_time_ns),
            share(row.share),
            row.name.clone(),
            launches,
        ]
    })
}

fn on_the_host(rows: &[Operator], limit: usize) -> Table {
    let columns = [
        ("Host time", Figure),
        ("Operator", Name),
        ("Calls", Faint),
        ("Work", Faint),
    ];
    table_of(Table::bare(&columns), rows, limit, |row| {
        vec![
            time(row.host_ns),
            shortened(&row.name, 200),
            row.calls
                .map(|calls| counted(calls, "call"))
                .unwrap_or_default(),
            row.flops.map(|all| flops(all as f64)).unwrap_or_default(),
        ]
    })
}

fn by_name(rows: &[Operator], limit: usize) -> Table {
    let columns = [
        ("GPU time", Figure),
        ("Share", Figure),
        ("Operator", Name),
        ("Forward", Figure),
        ("Backward", Figure),
        ("Speed", Text),
    ];
    table_of(Table::titled(&columns), rows, limit, |row| {
        let part = |ns: Option<u64>| only(ns != Some(0), time(ns));
        vec![
            time(row.gpu_time_ns),
            share(row.share),
            shortened(&row.name, 200),
            part(row.forward_ns),
            part(row.backward_ns),
            speed(&row.speed),
        ]
    })
}

fn by_shape(out: &mut Document, operators: &[Operator], limit: usize) {
    let all = operators.iter().flat_map(|operator| &operator.shapes);
    let mut rows: Vec<_> = all.filter(|row| !row.shapes.is_empty()).collect();
    if rows.is_empty() {
        return;
    }
    rows.sort_by_key(|row| Reverse(row.gpu_time_ns));
    let mut table = Table::titled(&[
        ("GPU time", Figure),
        ("Pass", Text),
        ("Operator and shapes", Name),
        ("Speed", Text),
    ]);
    for row in rows.iter().take(limit) {
        let pass = match row.pass {
            Pass::Forward => "forward",
            Pass::Backward => "backward",
            Pass::Optimizer => "optimizer",
        };
        let name = row.name.trim_start_matches("aten::");
        let call = shortened(&format!("{name} {}", row.shapes), 300);
        table.row([time(row.gpu_time_ns), pass.into(), call, speed(&row.speed)]);
    }
    more(&mut table, rows.len(), limit);
    out.space();
    out.table(table);
}
