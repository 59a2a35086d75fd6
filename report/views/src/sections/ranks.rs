//! How the ranks compare.

use gpuprof_report_types::{RankTotal, Report};
use gpuprof_terms::format::{count, duration};

use crate::cells::{only, or_dash, time};
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let Some(ranks) = &report.rank_comparison else {
        return;
    };
    out.heading("Ranks", "");
    out.paragraph(&ranks.headline, &ranks.figures);
    if let Some(why) = &ranks.not_compared {
        out.paragraph("", why);
    }
    if report.ranks.iter().any(|total| total.step.is_some()) {
        out.table(mean_steps(report, options));
        out.space();
    } else if let Some(communication) = &ranks.communication {
        out.paragraph("Communication:", communication);
    }
    let limit = options.limit(3);
    let mut table = Table::titled(&[
        ("Kernel", Name),
        ("Ranks", Figure),
        ("Min", Figure),
        ("Median", Figure),
        ("Max", Figure),
        ("Slowest", Text),
    ]);
    for kernel in ranks.kernels.iter().take(limit) {
        let rank = kernel.spread.max_rank;
        table.row([
            kernel.name.clone(),
            count(kernel.ranks),
            duration(kernel.spread.min_ns),
            duration(kernel.spread.median_ns),
            duration(kernel.spread.max_ns),
            match kernel.ranks {
                1 => format!("rank {rank} alone"),
                _ if kernel.communication => format!("communication: rank {rank} waits most"),
                _ => format!("rank {rank}"),
            },
        ]);
    }
    more(&mut table, ranks.kernels.len(), limit);
    out.table(table);
    if options.all {
        out.space();
        out.table(each_rank(&report.ranks));
    }
}

/// Those that were last most often come first, and then those that wait least.
fn mean_steps(report: &Report, options: Options) -> Table {
    let mut table = Table::titled(&[
        ("Rank", Figure),
        ("Mean step", Figure),
        ("Computing", Figure),
        ("Host", Figure),
        ("Waiting", Figure),
        ("Communicating", Figure),
        ("Steps last", Figure),
    ]);
    let totals = report.ranks.iter();
    let mut rows: Vec<_> = totals.filter_map(|it| Some((it, it.step?))).collect();
    rows.sort_by_key(|(total, step)| (std::cmp::Reverse(total.steps_last), step.waiting_ns));
    let limit = options.limit(4);
    for (total, step) in rows.iter().take(limit) {
        table.row([
            total.rank.to_string(),
            duration(step.step_ns),
            duration(step.computing_ns),
            duration(step.host_ns),
            time(total.waiting_ns.map(|_| step.waiting_ns)),
            duration(step.communicating_ns),
            or_dash(total.steps_last.map(count)),
        ]);
    }
    more(&mut table, rows.len(), limit);
    table
}

fn each_rank(totals: &[RankTotal]) -> Table {
    let mut table = Table::titled(&[
        ("Rank", Figure),
        ("Launches", Figure),
        ("Kernels", Figure),
        ("Communication", Figure),
        ("In MPI", Figure),
        ("Waiting", Figure),
    ]);
    let if_any = |ns: u64| only(ns > 0, duration(ns));
    for total in totals {
        table.row([
            total.rank.to_string(),
            count(total.launches),
            duration(total.compute_ns),
            if_any(total.collective_ns),
            if_any(total.mpi_ns.unwrap_or(0)),
            time(total.waiting_ns),
        ]);
    }
    table
}
