//! How the ranks compare.

use gpuprof_analysis::{self as analysis, RankSpread, Ranks};
use gpuprof_model::Profile;
use gpuprof_terms::format::{count, duration};
use gpuprof_terms::sum::ratio;

use super::more;
use crate::Options;
use crate::document::{Document, Kind::*, Table};

/// Within this factor of the median, no rank is called slow.
const EVEN: f64 = 1.05;

pub fn section(out: &mut Document, profile: &Profile, options: &Options) {
    let ranks = analysis::ranks(profile);
    let Some(compute) = ranks.compute else { return };
    out.heading("Ranks", "");
    let figures = format!(
        "Its kernels ran {}, against a median of {} and a minimum of {}.",
        duration(compute.max_ns),
        duration(compute.median_ns),
        duration(compute.min_ns)
    );
    match ratio(compute.max_ns, compute.median_ns.max(1)) {
        ..EVEN => out.paragraph(
            "The ranks are even.",
            format!("The slowest is rank {}. {figures}", compute.max_rank),
        ),
        _ => out.paragraph(
            format!("The slowest is rank {}.", compute.max_rank),
            figures,
        ),
    }
    communication(out, &ranks);

    let (by_kernel, limit) = (analysis::kernel_ranks(profile), options.limit(3));
    let spreads: Vec<_> = profile
        .kernels
        .iter()
        .zip(&by_kernel)
        .filter_map(|(kernel, ranks)| Some((kernel, ranks.len(), RankSpread::of_kernel(ranks)?)))
        .collect();
    let mut table = Table::titled(&[
        ("Kernel", Name),
        ("Ranks", Figure),
        ("Min", Figure),
        ("Median", Figure),
        ("Max", Figure),
        ("Slowest", Text),
    ]);
    for (kernel, ranks, spread) in spreads.iter().take(limit) {
        let slowest = if kernel.is_communication() {
            format!("communication: rank {} waits most", spread.max_rank)
        } else {
            format!("rank {}", spread.max_rank)
        };
        table.row([
            kernel.name.clone(),
            count(*ranks as u64),
            duration(spread.min_ns),
            duration(spread.median_ns),
            duration(spread.max_ns),
            slowest,
        ]);
    }
    more(&mut table, spreads.len(), limit);
    out.table(table);
    if options.all {
        out.space();
        out.table(each_rank(&ranks));
    }
}

fn communication(out: &mut Document, ranks: &Ranks) {
    let collectives = RankSpread::of(
        ranks
            .totals
            .iter()
            .map(|total| (total.rank, total.collective_ns)),
    );
    let mpi = RankSpread::of(
        ranks
            .totals
            .iter()
            .filter_map(|total| Some((total.rank, total.mpi_ns?))),
    );
    let phrase = |(spread, what): (Option<RankSpread>, &str)| {
        let spread = spread.filter(|spread| spread.max_ns > 0)?;
        Some(format!(
            "{} to {} {what} (most on rank {})",
            duration(spread.min_ns),
            duration(spread.max_ns),
            spread.max_rank
        ))
    };
    let parts: Vec<String> = [
        (collectives, "in NCCL kernels"),
        (mpi, "of host time in MPI calls"),
    ]
    .into_iter()
    .filter_map(phrase)
    .collect();
    if !parts.is_empty() {
        out.paragraph(
            "Communication:",
            format!(
                "{}. A rank that spends long there is waiting for others.",
                parts.join("; ")
            ),
        );
    }
}

fn each_rank(ranks: &Ranks) -> Table {
    let mut table = Table::titled(&[
        ("Rank", Figure),
        ("Launches", Figure),
        ("Kernels", Figure),
        ("NCCL", Figure),
        ("In MPI", Figure),
    ]);
    let if_any = |ns: u64| if ns > 0 { duration(ns) } else { String::new() };
    for total in &ranks.totals {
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
