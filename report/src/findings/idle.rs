//! The rules about time in which the GPU had nothing to do.

use super::grid::TINY_NS;
use super::{Finding, Rule, Run, heaviest};
use crate::analysis::{call_site, kernel_work, waiting};
use crate::model::{CallKind, IdleCause, KernelId, Work, WorkTotal};
use crate::sum::{ratio, total};
use crate::view::format::{count, counted, duration, percent, shortened};

const LEAST_STARVED_SHARE: f64 = 0.2;
/// Fewer gaps than this are taken for set-up, unless they add up to [`LONG_WAIT_NS`].
const RECURRING_GAPS: usize = 5;
const LONG_WAIT_NS: u64 = 1_000_000_000;

const LEAST_SYNCS: u64 = 20;
const LEAST_TINY_LAUNCHES: u64 = 100;
/// For syncs and tiny kernels.
const LEAST_SHARE: f64 = 0.1;

/// Whether the host was doing something other than handing work over.
fn is_host_work(cause: IdleCause) -> bool {
    use IdleCause::*;
    matches!(
        cause,
        Computing | Blocked | NotSampled | Jit | Allocation | Context | GraphBuild
    )
}

/// The wait for the host, with each GPU's few longest gaps cut down to the next one.
fn recurring_host_ns(run: &Run) -> u64 {
    let one_off_ns = total(run.profile.gpus.iter().map(|gpu| {
        let between_work = |cause| {
            !matches!(
                cause,
                IdleCause::Startup | IdleCause::Exit | IdleCause::Profiler
            )
        };
        let gaps = gpu
            .longest_gaps
            .iter()
            .filter(|gap| between_work(gap.cause));
        let longest: Vec<u64> = gaps
            .map(|gap| gap.duration_ns)
            .take(RECURRING_GAPS)
            .collect();
        let usual_ns = longest.get(RECURRING_GAPS - 1).copied().unwrap_or(0);
        total(longest.iter().map(|ns| ns.saturating_sub(usual_ns)))
    }));
    run.verdict.host_ns.saturating_sub(one_off_ns)
}

pub fn starved(run: &Run) -> Option<Finding> {
    let (profile, idle_ns) = (run.profile, run.verdict.host_ns);
    let counted_ns = if idle_ns >= LONG_WAIT_NS {
        idle_ns
    } else {
        recurring_host_ns(run)
    };
    if run.share(counted_ns) < LEAST_STARVED_SHARE {
        return None;
    }
    let evidence = format!(
        "It waited {} for the host, and ran kernels for {}",
        duration(idle_ns),
        duration(run.verdict.kernels_ns)
    );
    let mut finding = run.finding(Rule::StarvedGpu, idle_ns, evidence);
    let rows = || profile.idle.iter().filter(|row| is_host_work(row.cause));
    if let Some(((cause, frame), ns)) =
        heaviest(rows().map(|row| ((row.cause, call_site(profile, row.stack)), row.idle_ns)))
    {
        let share = ratio(ns, total(rows().map(|row| row.idle_ns)));
        let here = if frame.is_some() { " here" } else { "" };
        finding.evidence += &format!(
            " ({}{here}: {} of the wait)",
            cause.describe(),
            percent(share)
        );
        finding.frame = frame;
        finding.advice = cure(cause).into();
    }
    finding.evidence += ".";
    Some(finding)
}

fn cure(cause: IdleCause) -> &'static str {
    match cause {
        IdleCause::Blocked => "Fetch the input ahead of time, in other threads or processes.",
        IdleCause::Jit => {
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
    let at_stake_ns = main.host_ns.min(idle_ns);
    if run.share(at_stake_ns) < LEAST_SHARE {
        return None;
    }
    let evidence = format!(
        "{} of {} held the host for {}, and the GPU was idle for {} between its work.",
        counted(main.calls, "call"),
        shortened(&main.api, 40),
        duration(main.host_ns),
        duration(idle_ns)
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
        "{} of {} launches run for {} on average, and launch overhead left the GPU idle for {}.",
        count(launches),
        count(all),
        duration(total(tiny().map(|(_, work)| work.durations.total_ns)) / launches),
        duration(run.verdict.launches_ns)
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
