//! The most that curing a finding could take off a step.

use gpuprof_model::steps::Phase;
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{duration, percent};
use gpuprof_terms::sum::ratio;

use super::finding::{Finding, Gain};

/// Less of a step than this is within the floors' own error.
const LEAST_SHARE: f64 = 0.005;
/// A queued kernel starts within this of the one before, unless it waits for something else.
const MOST_GAP_NS: u64 = 10_000;

/// What is at stake, or less where the side that the cure leaves alone would then bound the step.
/// `overlap` is how many kernels run at once.
pub fn most(phase: &Phase, overlap: f64, finding: &Finding) -> Option<Gain> {
    let (floors, mean_ns) = (phase.floors?, phase.mean_ns());
    let above = |step_ns: u64, floor_ns: u64| ratio(step_ns.saturating_sub(floor_ns), step_ns);
    // The floors are medians. Pauses of the host's raise the mean above them, and can be won too.
    let gpu_at = |floor_ns| (above(mean_ns.max(phase.median_ns), floor_ns), "GPU");
    let gpu = gpu_at(floors.gpu_ns);
    // A wait that was not told from work leaves an inferred floor too high, and the bound too low.
    let host = (floors.host_ns.filter(|_| !floors.infers_waits))
        .map(|ns| (above(phase.median_ns, ns), "host"));
    let (stake, limits) = match finding.rule {
        Rule::StarvedGpu => (finding.share, [Some(gpu), None]),
        Rule::SyncsInLoop => (finding.share, [Some(gpu), host]),
        // Fewer launches also leave fewer gaps between queued kernels.
        Rule::TinyKernels => {
            let gaps_ns = phase.launches_per_step.saturating_mul(MOST_GAP_NS);
            let floor_ns = floors.gpu_ns.saturating_sub(gaps_ns.min(floors.stalled_ns));
            (finding.share, [Some(gpu_at(floor_ns)), None])
        }
        // These lower both floors.
        Rule::PageableCopies | Rule::RankImbalance => (finding.share, [None, None]),
        // Kernels side by side share a stake, but any one of them may be what the step waits for.
        _ => ((finding.share * overlap).min(1.0), [None, host]),
    };
    let tightest = (limits.into_iter().flatten()).min_by(|a, b| a.0.total_cmp(&b.0));
    let share = tightest.map_or(stake, |(room, _)| room.min(stake));
    let time_ns = (share * mean_ns as f64).round() as u64;
    let most = format!(
        "A fix wins at most {} a step ({})",
        duration(time_ns),
        percent(share)
    );
    let words = match tightest.filter(|_| stake - share >= LEAST_SHARE) {
        None => format!("{most}."),
        Some((_, side)) if share < LEAST_SHARE => {
            format!("A fix wins next to nothing while the {side} bounds the step.")
        }
        Some((_, side)) => format!("{most}; then the {side} bounds it."),
    };
    Some(Gain {
        time_ns,
        share,
        words,
    })
}
