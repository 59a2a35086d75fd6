//! A rank that the others wait for.

use gpuprof_model::communication::Split;
use gpuprof_report_types::{LateCause, Rule};
use gpuprof_terms::sum::{ratio, total};

use super::finding::Finding;
use super::run::Run;
use crate::stragglers::{Job, Straggler, advice, evidence, headline};

/// With less left at stake than this, a finding about idle time was only the straggler's echo.
const LEAST_OWN_SHARE: f64 = 0.1;

/// Adds the finding, and takes the idle time that it explains from those in `found`.
pub fn imbalance(run: &Run, found: &mut Vec<Finding>) {
    let profile = run.profile;
    let job = Job::of(profile, false);
    let Some(straggler) = &job.straggler else {
        return;
    };
    let ranks = total(job.groups.iter().map(|group| group.len() as u64));
    let on_host = straggler.blame.cause == LateCause::Host;
    // A late GPU is at work meanwhile, and with the work spread evenly all would be done sooner.
    let held_up = straggler.group_size as u64 - u64::from(!on_host);
    let part_ns = |share: f64| (run.verdict.working_ns as f64 * share).round() as u64;
    let at_stake_ns = match straggler.by_totals {
        Some(_) => run.observed_ns(straggler.late_ns.saturating_mul(held_up)),
        None => part_ns(straggler.share * ratio(held_up, ranks)),
    };
    let echo_ns = part_ns(idle_share(run, straggler, ranks));
    found.retain_mut(|other| {
        if echo_ns == 0 || !matches!(other.rule, Rule::StarvedGpu | Rule::SyncsInLoop) {
            return true;
        }
        let idle_ns = total([run.verdict.host_ns, run.verdict.launches_ns]);
        other.at_stake_ns = other.at_stake_ns.min(idle_ns.saturating_sub(echo_ns));
        other.share = run.share(other.at_stake_ns);
        other.share >= LEAST_OWN_SHARE && other.frame != straggler.blame.frame
    });
    let mut sentences = evidence(profile, straggler);
    sentences.insert(0, headline(profile, straggler));
    found.push(Finding {
        rank: straggler.rank,
        frame: straggler.blame.frame,
        advice: advice(straggler).into(),
        ..run.finding(Rule::RankImbalance, at_stake_ns, sentences.join(" "))
    });
}

/// The share of all GPUs' time in which they were idle for the straggler: its own, and those of
/// the ranks that waited in MPI.
fn idle_share(run: &Run, straggler: &Straggler, ranks: u64) -> f64 {
    let times = run.profile.rank_times.iter();
    let splits: Vec<&Split> = times
        .flat_map(|time| match &time.steps[..] {
            [] => std::slice::from_ref(&time.whole),
            steps => steps,
        })
        .collect();
    let in_mpi = splits.iter().filter(|split| split.is_sampled);
    let waiting = ratio(
        total(in_mpi.map(|split| split.waiting_ns)),
        total(splits.iter().map(|split| split.duration_ns)),
    );
    match straggler.blame.cause {
        LateCause::Host => waiting + straggler.share / ranks as f64,
        _ => waiting,
    }
}
