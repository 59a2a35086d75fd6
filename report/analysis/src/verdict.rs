//! What bounds the run.

use gpuprof_model::{Profile, Usage};
use gpuprof_report_types::{Bound, Verdict, VerdictPart};
use gpuprof_terms::format::{duration, percent};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{ratio, total};

/// `None` when no GPU work was timed, or too little of the run was observed.
pub fn verdict(profile: &Profile) -> Option<Verdict> {
    of_observed_time(profile).filter(|_| profile.outweighed_by().is_none())
}

/// Whether or not that time speaks for the run.
pub(crate) fn of_observed_time(profile: &Profile) -> Option<Verdict> {
    let sum = |of: fn(&Usage) -> u64| total(profile.gpus.iter().map(|gpu| of(&gpu.usage)));
    let kernels_ns = sum(|usage| usage.kernel_ns);
    let copies_ns = sum(|usage| usage.copy_ns + usage.idle_for_copies_ns);
    let (launches_ns, host_ns) = (
        sum(|usage| usage.idle_for_launches_ns),
        sum(|usage| usage.idle_for_host_ns),
    );
    let parts = [
        (Bound::Host, host_ns),
        (Bound::Launches, launches_ns),
        (Bound::Copies, copies_ns),
        (Bound::Gpu, kernels_ns),
    ];
    let (bound, _) = parts.into_iter().max_by_key(|&(_, ns)| ns)?;
    let working_ns = total(parts.map(|(_, ns)| ns));
    let outside_ns = sum(|usage| usage.busy_ns() + usage.idle_ns).saturating_sub(working_ns);
    let mut parts = Vec::from(parts.map(|(bound, time_ns)| VerdictPart {
        bound,
        label: words(bound).1,
        time_ns,
        share: ratio(time_ns, working_ns),
    }));
    parts.order_by_key(|part| (std::cmp::Reverse(part.time_ns), part.bound != Bound::Gpu));
    (sum(Usage::busy_ns) > 0).then(|| Verdict {
        bound,
        working_ns,
        kernels_ns,
        copies_ns,
        launches_ns,
        host_ns,
        outside_ns,
        headline: words(bound).0,
        figures: figures(&parts, working_ns, outside_ns),
        parts,
    })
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

fn figures(parts: &[VerdictPart], working_ns: u64, outside_ns: u64) -> String {
    let shares: Vec<String> = parts
        .iter()
        .filter(|part| part.share >= 0.005 || part.bound == Bound::Gpu)
        .map(|part| format!("{} {}", part.label, percent(part.share)))
        .collect();
    let outside = match outside_ns > working_ns / 10 {
        true => format!(" Set-up and exit took another {}.", duration(outside_ns)),
        false => String::new(),
    };
    format!(
        "Of {}: {}.{outside}",
        duration(working_ns),
        shares.join(", ")
    )
}
