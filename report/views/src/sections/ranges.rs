//! GPU time by NVTX range.

use gpuprof_report_types::{Range, Report};
use gpuprof_terms::format::{counted, duration, percent, shortened};

use crate::cells::only;
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let (rows, depths) = without_operators(&report.ranges);
    let limit = options.limit(6);
    if rows.is_empty() {
        return;
    }
    // A range is at least as heavy as those within it, so the heaviest ones form a tree.
    let mut heaviest: Vec<usize> = (0..rows.len()).collect();
    heaviest.sort_by_key(|&index| std::cmp::Reverse(rows[index].gpu_time_ns));
    heaviest.truncate(limit);
    heaviest.sort_unstable();
    let mut table = Table::bare(&[
        ("GPU time", Figure),
        ("Share", Figure),
        ("Range", Code),
        ("On the host", Faint),
        ("Launches", Faint),
    ]);
    for (row, depth) in heaviest
        .into_iter()
        .map(|index| (rows[index], depths[index]))
    {
        let domain = row
            .domain
            .as_ref()
            .map(|domain| format!(" [{}]", shortened(domain, 40)));
        let others = row.other_threads.as_ref().map(|words| format!(", {words}"));
        let indent = "  ".repeat(depth.min(12));
        table.row([
            duration(row.gpu_time_ns),
            percent(row.share),
            format!(
                "{indent}{}{}",
                shortened(&row.name, 200),
                domain.unwrap_or_default()
            ),
            match row.host_ns {
                Some(ns) => format!(
                    "{}{}, {} on the host",
                    only(row.partial, "at least "),
                    counted(row.count, "time"),
                    duration(ns)
                ),
                None if row.continued => "continued".into(),
                None if row.partial => "not counted".into(),
                None => "no end recorded".into(),
            },
            counted(row.launches, "launch") + &others.unwrap_or_default(),
        ]);
    }
    more(&mut table, rows.len(), limit);
    out.heading("GPU time by NVTX range", "--range NAME reports on one");
    out.table(table);
}

/// The rows that are left, and the depth of each among them.
fn without_operators(all: &[Range]) -> (Vec<&Range>, Vec<usize>) {
    let (mut rows, mut depths, mut around) = (Vec::new(), Vec::new(), Vec::new());
    for row in all {
        around.truncate(around.partition_point(|&depth| depth < row.depth));
        if !row.operator {
            rows.push(row);
            depths.push(around.len());
            around.push(row.depth);
        }
    }
    (rows, depths)
}
