//! What bounds a step, or a run that has none.

use gpuprof_model::{Profile, Usage};
use gpuprof_report_types::{Bound, Verdict, VerdictPart};
use gpuprof_terms::format::{duration, percent};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{ratio, total};

const UNSEEN: &str = "queued behind work that was not recorded";

/// That of the main phase, or else of the run. `None` when no GPU work was timed, or too little of the run was observed.
pub fn verdict(profile: &Profile) -> Option<Verdict> {
    let verdict = match profile.steps.main_phase() {
        Some(position) => Some(of_phase(profile, position)),
        None => of_observed_time(profile),
    };
    verdict.filter(|_| profile.outweighed_by().is_none())
}

/// Whether or not that time speaks for the run.
pub(crate) fn of_observed_time(profile: &Profile) -> Option<Verdict> {
    let mut usage = Usage::default();
    profile.gpus.iter().for_each(|gpu| usage.merge(&gpu.usage));
    let mut verdict = of_usage(profile, &usage);
    verdict.figures = format!("Of {}: {}.", duration(verdict.working_ns), shares(&verdict));
    if verdict.outside_ns > verdict.working_ns / 10 {
        verdict.figures += &format!(
            " Set-up and exit took another {}.",
            duration(verdict.outside_ns)
        );
    }
    (usage.busy_ns() > 0).then_some(verdict)
}

pub(crate) fn of_phase(profile: &Profile, position: usize) -> Verdict {
    let phase = &profile.steps.phases[position];
    let mut verdict = of_usage(profile, &phase.totals.usage);
    let when = match (profile.steps.phases.len(), phase.number) {
        (1, 1) => "the steady state".into(),
        (_, number) => format!("phase {number}"),
    };
    verdict.figures = format!(
        "In {when} a step takes {}: {}.",
        duration(phase.median_ns),
        shares(&verdict)
    );
    let mean_ns = phase.mean_ns();
    if ratio(mean_ns, phase.median_ns) >= 1.25 {
        verdict.figures += &format!(
            " Those shares are of the mean, which longer steps raise to {}.",
            duration(mean_ns)
        );
    }
    verdict
}

/// With no figures yet.
fn of_usage(profile: &Profile, usage: &Usage) -> Verdict {
    let (kernels_ns, copies_ns) = (
        usage.kernel_ns,
        total([usage.copy_ns, usage.idle_for_copies_ns]),
    );
    let (launches_ns, host_ns) = (usage.idle_for_launches_ns, usage.idle_for_host_ns);
    let parts = [
        (Bound::Host, host_ns),
        (Bound::Launches, launches_ns),
        (Bound::Copies, copies_ns),
        (Bound::Gpu, total([kernels_ns, usage.idle_for_unseen_ns])),
    ];
    let largest = parts.into_iter().max_by_key(|&(_, ns)| ns);
    let bound = largest.map_or(Bound::Gpu, |(bound, _)| bound);
    let working_ns = total(parts.map(|(_, ns)| ns));
    let observed_ns = total(profile.gpus.iter().map(|gpu| gpu.usage.watched_ns()));
    let mut parts = Vec::from(parts.map(|(bound, time_ns)| VerdictPart {
        bound,
        label: words(bound).1,
        time_ns,
        share: ratio(time_ns, working_ns),
    }));
    if let Some(gpu) = parts.last_mut().filter(|_| usage.idle_for_unseen_ns > 0) {
        (gpu.time_ns, gpu.share) = (kernels_ns, ratio(kernels_ns, working_ns));
        parts.push(VerdictPart {
            bound: Bound::Gpu,
            label: UNSEEN,
            time_ns: usage.idle_for_unseen_ns,
            share: ratio(usage.idle_for_unseen_ns, working_ns),
        });
    }
    parts.order_by_key(|part| (std::cmp::Reverse(part.time_ns), part.bound != Bound::Gpu));
    Verdict {
        bound,
        working_ns,
        kernels_ns,
        copies_ns,
        launches_ns,
        host_ns,
        outside_ns: observed_ns.saturating_sub(working_ns),
        headline: words(bound).0,
        figures: String::new(),
        parts,
    }
}

/// The headline, and the label of the part.
fn words(bound: Bound) -> (&'static str, &'static str) {
    match bound {
        Bound::Gpu => ("Bound by the GPU", "kernels"),
        Bound::Host => ("Bound by the host", "waiting for the host"),
        Bound::Launches => ("Bound by launches", "launch overhead"),
        Bound::Copies => ("Bound by copies", "copies and their calls"),
    }
}

fn shares(verdict: &Verdict) -> String {
    let shares: Vec<String> = (verdict.parts.iter())
        .filter(|part| part.share >= 0.005 || part.bound == Bound::Gpu && part.label != UNSEEN)
        .map(|part| format!("{} {}", part.label, percent(part.share)))
        .collect();
    shares.join(", ")
}
