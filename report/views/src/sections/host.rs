//! The host's side: who launched the work, where threads waited, and where they computed.

use std::collections::BTreeMap;

use gpuprof_analysis::words;
use gpuprof_analysis::{self as analysis, Bound, SiteWork};
use gpuprof_model::{CallKind, Profile};
use gpuprof_terms::format::{count, counted, duration, percent, shortened};
use gpuprof_terms::sum::{add, ratio, total};

use super::more;
use crate::Options;
use crate::document::{Document, Kind::*, Table};

fn gpu_time_ns(profile: &Profile) -> u64 {
    total(profile.work.iter().map(|work| work.durations.total_ns))
}

pub fn operators(out: &mut Document, profile: &Profile, options: &Options) {
    let (rows, limit, whole_ns) = (
        analysis::operators(profile),
        options.limit(4),
        gpu_time_ns(profile),
    );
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
            duration(row.work.total_ns),
            percent(ratio(row.work.total_ns, whole_ns)),
            row.name.clone(),
            counted(row.work.count, "launch"),
        ]);
    }
    more(&mut table, rows.len(), limit);
    out.heading("GPU time by operator", "");
    out.table(table);
}

pub fn call_sites(out: &mut Document, profile: &Profile, options: &Options) {
    let (rows, limit, whole_ns) = (
        analysis::by_call_site(profile),
        options.limit(4),
        gpu_time_ns(profile),
    );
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
    for row in rows.iter().take(limit) {
        let caller = row.frame.map_or("unknown caller".into(), |frame| {
            words::frame(&profile[frame])
        });
        let hottest = row.hot_lines.first().map(|&(id, line, _)| {
            format!(
                "{}{}",
                if row.estimated { "~" } else { "" },
                words::place(&profile[id], &profile[id].lines[line].place)
            )
        });
        table.row([
            duration(row.all.total_ns),
            percent(ratio(row.all.total_ns, whole_ns)),
            caller + if row.borrowed { " (borrowed)" } else { "" },
            launched(profile, row),
            hottest
                .map(|line| format!("hottest {line}"))
                .unwrap_or_default(),
        ]);
    }
    more(&mut table, rows.len(), limit);
    let mut remarks = Vec::new();
    if rows.iter().take(limit).any(|row| row.estimated) {
        remarks.push(
            "~ is an estimate: the kernel has other callers (--exact measures it, much slower)",
        );
    }
    if rows.iter().take(limit).any(|row| row.borrowed) {
        remarks.push("borrowed: another thread launched while this line waited");
    }
    out.heading("GPU time by caller", remarks.join("; "));
    out.table(table);
}

fn launched(profile: &Profile, row: &SiteWork) -> String {
    match &row.kernels[..] {
        [] => counted(row.transfers.count, "transfer"),
        [(id, launches)] => format!("{} × {}", count(launches.count), profile[*id].name),
        kernels => format!(
            "{} of {}",
            counted(
                total(kernels.iter().map(|(_, launches)| launches.count)),
                "launch"
            ),
            counted(kernels.len() as u64, "kernel")
        ),
    }
}

pub fn ranges(out: &mut Document, profile: &Profile, options: &Options) {
    let (rows, limit, whole_ns) = (
        analysis::ranges(profile),
        options.limit(6),
        gpu_time_ns(profile),
    );
    if rows.is_empty() {
        return;
    }
    // A range is at least as heavy as those within it, so the heaviest ones form a tree.
    let mut heaviest: Vec<usize> = (0..rows.len()).collect();
    heaviest.sort_by_key(|&index| std::cmp::Reverse(rows[index].gpu_time_ns()));
    heaviest.truncate(limit);
    heaviest.sort_unstable();
    let mut table = Table::bare(&[
        ("GPU time", Figure),
        ("Share", Figure),
        ("Range", Code),
        ("On the host", Faint),
        ("Launches", Faint),
    ]);
    for row in heaviest.into_iter().map(|index| &rows[index]) {
        let range = row;
        let domain = range
            .domain
            .as_ref()
            .map(|domain| format!(" [{}]", shortened(domain, 40)))
            .unwrap_or_default();
        // A range that outlives the one that it began in has a second row, without that parent.
        let began_elsewhere = || {
            let mut others = rows.iter();
            others.any(|other| {
                other.spans > 0 && (&other.name, &other.domain) == (&range.name, &range.domain)
            })
        };
        let host = match range.spans {
            0 if began_elsewhere() => "continued".into(),
            0 if row.partial => "not counted".into(),
            0 => "no end recorded".into(),
            spans => format!(
                "{}{}, {} on the host",
                if row.partial { "at least " } else { "" },
                counted(spans, "time"),
                duration(range.host_ns)
            ),
        };
        let name = format!(
            "{}{}{domain}",
            "  ".repeat(row.depth.min(12)),
            shortened(&range.name, 200)
        );
        table.row([
            duration(row.gpu_time_ns()),
            percent(ratio(row.gpu_time_ns(), whole_ns)),
            name,
            host,
            counted(row.kernels.count, "launch") + &row.other_threads(),
        ]);
    }
    more(&mut table, rows.len(), limit);
    out.heading("GPU time by NVTX range", "--range NAME reports on one");
    out.table(table);
}

/// In the summary only the waits that are a tenth of the run.
pub fn waiting(out: &mut Document, profile: &Profile, options: &Options) {
    let mut by_line: BTreeMap<_, (u64, u64)> = BTreeMap::new();
    for row in analysis::waiting(profile).into_iter().filter(|row| {
        options.all || row.kind != CallKind::AsyncCopy || row.host_ns / row.calls > 50_000
    }) {
        let (host_ns, calls) = by_line
            .entry((analysis::call_site(profile, row.stack), row.api))
            .or_default();
        add(host_ns, row.host_ns);
        add(calls, row.calls);
    }
    let recorded_ns = total(
        profile
            .processes
            .iter()
            .map(|process| process.recorded.total_ns()),
    );
    let mut rows: Vec<_> = by_line
        .into_iter()
        .filter(|(_, (host_ns, _))| options.all || *host_ns > recorded_ns / 10)
        .collect();
    rows.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
    if rows.is_empty() {
        return;
    }
    let mut table = Table::bare(&[
        ("Host time", Figure),
        ("Share", Figure),
        ("Caller", Name),
        ("Calls", Name),
    ]);
    for ((frame, api), (host_ns, calls)) in rows.into_iter().take(options.limit(2)) {
        table.row([
            duration(host_ns),
            percent(ratio(host_ns, recorded_ns)),
            frame
                .map(|frame| words::frame(&profile[frame]))
                .unwrap_or_default(),
            format!("{} × {api}", count(calls)),
        ]);
    }
    out.heading("Host waiting for the GPU", "");
    out.table(table);
}

/// In the summary only where the host is what bounds the run.
pub fn functions(out: &mut Document, profile: &Profile, options: &Options) {
    let event = profile.processes.iter().find_map(|process| {
        process
            .host_sampler
            .as_ref()
            .filter(|sampler| sampler.frequency_hz == 0)
    });
    if let Some(sampler) = event {
        return functions_by_event(out, profile, &sampler.event, options.limit(10));
    }
    let matters = options.all
        || analysis::verdict(profile)
            .is_none_or(|verdict| matches!(verdict.bound, Bound::Host | Bound::Launches));
    let (rows, limit) = (
        analysis::host_functions(profile),
        options.limit(if profile.work.is_empty() { 10 } else { 3 }),
    );
    if rows.is_empty() || !matters {
        return;
    }
    let whole_ns = total(rows.iter().map(|row| row.time_ns));
    let mut table = Table::bare(&[("CPU time", Figure), ("Share", Figure), ("Function", Name)]);
    for row in rows.iter().take(limit) {
        table.row([
            duration(row.time_ns),
            percent(ratio(row.time_ns, whole_ns)),
            shortened(&row.short_name, 200),
        ]);
    }
    out.heading(
        "Host CPU time by function",
        counted(total(rows.iter().map(|row| row.samples)), "sample"),
    );
    out.table(table);
}

/// Samples on an event that is not time stand for no duration, so they are only counted.
fn functions_by_event(out: &mut Document, profile: &Profile, event: &str, limit: usize) {
    let rows = analysis::host_functions(profile);
    let samples = total(rows.iter().map(|row| row.samples));
    let mut table = Table::bare(&[("Samples", Figure), ("Share", Figure), ("Function", Name)]);
    for row in rows.iter().take(limit) {
        table.row([
            count(row.samples),
            percent(ratio(row.samples, samples)),
            shortened(&row.short_name, 200),
        ]);
    }
    more(&mut table, rows.len(), limit);
    out.heading(
        format!("Host {event} by function"),
        counted(samples, "sample"),
    );
    out.table(table);
}
