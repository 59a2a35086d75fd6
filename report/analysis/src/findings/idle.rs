//! The rules about time in which the GPU had nothing to do.

use std::cmp::Reverse;

use gpuprof_model::{CallKind, FrameId, IdleCause, KernelId, Work, WorkTotal, call_site};
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{count, counted, duration, shortened};
use gpuprof_terms::sum::{ratio, total};

use super::finding::Finding;
use super::grid::TINY_NS;
use super::run::{Run, heaviest};
use crate::waits::waiting;
use crate::work::kernel_work;

const LEAST_STARVED_SHARE: f64 = 0.2;
/// Fewer gaps than this are taken for set-up, unless they add up to [`LONG_WAIT_NS`].
const RECURRING_GAPS: usize = 5;
const LONG_WAIT_NS: u64 = 1_000_000_000;

const LEAST_SYNCS: u64 = 20;
const LEAST_TINY_LAUNCHES: u64 = 100;
/// For syncs and tiny kernels.
const LEAST_SHARE: f64 = 0.1;

/// The wait for the host, with each GPU's few longest waits cut down to the next one.
fn recurring_host_ns(run: &Run) -> u64 {
    let one_off_ns = total(run.profile.gpus.iter().map(|gpu| {
        let mut longest: Vec<u64> = gpu.longest_gaps.iter().map(|gap| gap.for_host_ns).collect();
        longest.sort_by_key(|&ns| Reverse(ns));
        let usual_ns = longest.get(RECURRING_GAPS - 1).copied().unwrap_or(0);
        total(longest.iter().map(|ns| ns.saturating_sub(usual_ns)))
    }));
    run.verdict.host_ns.saturating_sub(one_off_ns)
}

/// What the host did for the largest part of the wait. The rows of CUDA calls include those made
/// during start-up, so where calls are to blame the longest gaps are asked instead.
fn main_culprit(run: &Run) -> Option<(IdleCause, Option<FrameId>)> {
    use IdleCause::{Blocked, Computing, NotSampled};
    let profile = run.profile;
    let outside_calls = || {
        profile
            .idle
            .iter()
            .filter(|row| matches!(row.cause, Computing | Blocked | NotSampled))
    };
    let culprit = if total(outside_calls().map(|row| row.idle_ns)) >= run.verdict.host_ns / 2 {
        heaviest(
            outside_calls().map(|row| ((row.cause, call_site(profile, row.stack)), row.idle_ns)),
        )
    } else {
        let gaps = profile.gpus.iter().flat_map(|gpu| &gpu.longest_gaps);
        heaviest(gaps.map(|gap| ((gap.cause, call_site(profile, gap.stack)), gap.for_host_ns)))
    };
    culprit.map(|(culprit, _)| culprit)
}

pub fn starved(run: &Run) -> Option<Finding> {
    let (idle_ns, recurring_ns) = (run.verdict.host_ns, recurring_host_ns(run));
    let counted_ns = if idle_ns >= LONG_WAIT_NS {
        idle_ns
    } else {
        recurring_ns
    };
    if run.share(counted_ns) < LEAST_STARVED_SHARE {
        return None;
    }
    let (cause, frame) = main_culprit(run)?;
    let evidence = format!(
        "It ran kernels for {} and waited {} for the host (largest part: {}).",
        duration(run.verdict.kernels_ns),
        duration(idle_ns),
        cause.describe()
    );
    let advice = if recurring_ns < idle_ns / 2 {
        "Most of that is a few long gaps: if they are warm-up, leave them out with --delay or --range."
    } else {
        cure(cause)
    };
    Some(Finding {
        frame,
        advice: advice.into(),
        ..run.finding(Rule::StarvedGpu, idle_ns, evidence)
    })
}

fn cure(cause: IdleCause) -> &'static str {
    match cause {
        IdleCause::Blocked => "Fetch the input ahead of time, in other threads or processes.",
        IdleCause::Jit | IdleCause::LaunchCall => {
            "Compile ahead of time or keep the JIT cache; --delay leaves a warm-up out."
        }
        IdleCause::Allocation => {
            "Allocate once and reuse the memory, or use a pool (cudaMallocAsync)."
        }
        IdleCause::Context => "Create one context and keep it.",
        IdleCause::GraphBuild => {
            "Instantiate each graph once, and update it instead of building it again."
        }
        _ => Rule::StarvedGpu.advice(),
    }
}

/// Without its syncs the host could run ahead by the time that it waited in them, and no more
/// than the GPU's idle time can be gained by that.
pub fn syncs(run: &Run) -> Option<Finding> {
    let profile = run.profile;
    let mut rows = waiting(profile);
    rows.retain(|row| {
        row.calls >= LEAST_SYNCS && matches!(row.kind, CallKind::Sync | CallKind::BlockingCopy)
    });
    let main = rows.first()?;
    let idle_ns = total([run.verdict.launches_ns, recurring_host_ns(run)]);
    let at_stake_ns = run.observed_ns(main.host_ns).min(idle_ns);
    if run.share(at_stake_ns) < LEAST_SHARE {
        return None;
    }
    let evidence = format!(
        "{} of {} held the host for {}, and the GPU was idle for {} between its work{}.",
        counted(main.calls, "call"),
        shortened(&main.api, 40),
        duration(main.host_ns),
        duration(idle_ns),
        run.while_observed()
    );
    Some(Finding {
        frame: call_site(profile, main.stack),
        ..run.finding(Rule::SyncsInLoop, at_stake_ns, evidence)
    })
}

/// The launch overhead is divided among the launches by their number.
pub fn tiny_kernels(run: &Run) -> Option<Finding> {
    let profile = run.profile;
    let is_tiny = |(_, work): &(KernelId, &WorkTotal)| {
        matches!(profile[work.shape].work, Work::Kernel(_, config) if !config.in_graph)
            && work.durations.mean_ns().is_some_and(|ns| ns < TINY_NS)
    };
    let tiny = || kernel_work(profile).filter(is_tiny);
    let launches = total(tiny().map(|(_, work)| work.durations.timed()));
    let all = total(kernel_work(profile).map(|(_, work)| work.durations.timed()));
    let at_stake_ns = (run.verdict.launches_ns as f64 * ratio(launches, all)) as u64;
    if launches < LEAST_TINY_LAUNCHES || run.share(at_stake_ns) < LEAST_SHARE {
        return None;
    }
    let evidence = format!(
        "{} of {} launches run for {} on average, and launch overhead left the GPU idle for {}{}.",
        count(launches),
        count(all),
        duration(total(tiny().map(|(_, work)| work.durations.total_ns)) / launches),
        duration(run.verdict.launches_ns),
        run.while_observed()
    );
    let ((kernel, frame), _) = heaviest(tiny().map(|(kernel, work)| {
        (
            (
                kernel,
                work.site
                    .and_then(|site| call_site(profile, profile[site].stack)),
            ),
            work.durations.count,
        )
    }))?;
    Some(Finding {
        kernel: Some(kernel),
        frame,
        ..run.finding(Rule::TinyKernels, at_stake_ns, evidence)
    })
}
