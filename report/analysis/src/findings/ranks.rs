//! One rank with more GPU work than the rest.

use gpuprof_report_types::Rule;
use gpuprof_terms::format::{counted, duration};
use gpuprof_terms::sum::{ratio, total};

use super::finding::Finding;
use super::run::Run;
use crate::ranks::ranks;

/// How much longer than the mean of the others the slowest rank must take.
const LEAST_FACTOR: f64 = 1.2;

pub fn imbalance(run: &Run) -> Option<Finding> {
    let profile = run.profile;
    // A rank whose launches are partly missing only looks fast.
    let whole = profile
        .processes
        .iter()
        .all(|process| process.complete && process.lost_launches == 0);
    let ranks = ranks(profile);
    let spread = ranks.compute.filter(|_| whole)?;
    let others =
        || (ranks.totals.iter()).filter(|rank| rank.launches > 0 && rank.rank != spread.max_rank);
    let count = others().count() as u64;
    let mean_ns = total(others().map(|rank| rank.compute_ns)) / count;
    if ratio(spread.max_ns, mean_ns.max(1)) < LEAST_FACTOR {
        return None;
    }
    // With the work spread evenly, every GPU would be done this much sooner.
    let sooner_ns = (spread.max_ns - mean_ns) / (count + 1) * count;
    let at_stake_ns = run.observed_ns(sooner_ns.saturating_mul(profile.gpus.len() as u64));
    let evidence = format!(
        "Its kernels take {} without collectives, against a mean of {} on {}.",
        duration(spread.max_ns),
        duration(mean_ns),
        counted(count, "other rank")
    );
    Some(Finding {
        rank: Some(spread.max_rank),
        ..run.finding(Rule::RankImbalance, at_stake_ns, evidence)
    })
}
