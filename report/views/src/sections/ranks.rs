//! How the ranks compare.

use gpuprof_report_types::{RankTotal, Report};
use gpuprof_terms::format::{count, duration};

use crate::cells::only;
use crate::document::{Document, Kind::*, Table};
use crate::options::{Options, more};

pub fn section(out: &mut Document, report: &Report, options: Options) {
    let Some(ranks) = &report.rank_comparison else {
        return;
    };
    out.heading("Ranks", "");
    out.paragraph(&ranks.headline, &ranks.figures);
    if let Some(communication) = &ranks.communication {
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

fn each_rank(totals: &[RankTotal]) -> Table {
    let mut table = Table::titled(&[
        ("Rank", Figure),
        ("Launches", Figure),
        ("Kernels", Figure),
        ("NCCL", Figure),
        ("In MPI", Figure),
    ]);
    let if_any = |ns: u64| only(ns > 0, duration(ns));
    for total in totals {
        table.row([
            total.rank.to_string(),
            count(total.launches),
            duration(total.compute_ns),
            if_any(total.collective_ns),
            if_any(total.mpi_ns.unwrap_or(0)),
        ]);
    }
    table
}
