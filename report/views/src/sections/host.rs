//! Where host threads computed.

use gpuprof_report_types::{Bound, HostCaller, HostFunction, Report};
use gpuprof_terms::format::{count, counted, percent, shortened};

use crate::cells::time;
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

/// CPU time is in the summary only where the host is what bounds the run.
pub fn section(out: &mut Document, report: &Report, options: Options) {
    let (rows, samples) = (
        &report.host,
        counted(report.summary.running_host_samples, "sample"),
    );
    // Samples on an event that is not time stand for no duration, so they are only counted.
    if let Some(event) = &report.summary.host_event {
        let limit = options.limit(10);
        let mut table = Table::bare(&[("Samples", Figure), ("Share", Figure), ("Function", Name)]);
        for row in rows.iter().take(limit) {
            table.row([
                count(row.samples),
                percent(row.share),
                shortened(&row.label, 200),
            ]);
            for caller in named_callers(row).take(options.limit(3)) {
                let (part, from) = (percent(caller.share), shortened(&caller.label, 200));
                table.row([
                    String::new(),
                    String::new(),
                    format!("  {part} from {from}"),
                ]);
            }
        }
        more(&mut table, rows.len(), limit);
        out.heading(format!("Host {event} by function"), samples);
        return out.table(table);
    }
    let verdict = report.verdict.as_ref();
    let matters =
        verdict.is_none_or(|verdict| matches!(verdict.bound, Bound::Host | Bound::Launches));
    if rows.is_empty() || !(matters || options.all) {
        return;
    }
    let limit = options.limit(if report.call_sites.is_empty() { 10 } else { 3 });
    let mut table = Table::bare(&[
        ("CPU time", Figure),
        ("Share", Figure),
        ("Function", Name),
        ("Callers", Code),
    ]);
    for row in rows.iter().take(limit) {
        table.row([
            time(row.time_ns),
            percent(row.share),
            shortened(&row.label, 200),
            named_callers(row).next().map_or(String::new(), main_caller),
        ]);
    }
    out.heading("Host CPU time by function", samples);
    out.table(table);
}

fn named_callers(function: &HostFunction) -> impl Iterator<Item = &HostCaller> {
    (function.callers.iter()).filter(|caller| !caller.label.is_empty())
}

fn main_caller(caller: &HostCaller) -> String {
    let how = match caller.share {
        0.9.. => "from",
        0.5.. => "mostly from",
        _ => "partly from",
    };
    format!("{how} {}", shortened(&caller.label, 200))
}
