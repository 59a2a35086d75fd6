//! The rules about time in which the GPU had nothing to do.

use gpuprof_model::communication::in_mpi;
use gpuprof_model::{
    CallKind, FrameId, IdleCause, KernelId, RECURRING_GAPS, Usage, Work, WorkTotal, call_site,
};
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{counted, duration, shortened};
use gpuprof_terms::sum::{ratio, total};

use super::finding::Finding;
use super::grid::TINY_NS;
use super::run::{Run, heaviest};
use crate::waits::{waiting, waiting_in};
use crate::work::kernels_among;

const LEAST_STARVED_SHARE: f64 = 0.2;
/// Fewer than [`RECURRING_GAPS`] gaps are taken for set-up, unless they add up to this.
const LONG_WAIT_NS: u64 = 1_000_000_000;

const LEAST_SYNCS: u64 = 20;
const LEAST_TINY_LAUNCHES: u64 = 100;
/// For syncs and tiny kernels.
const LEAST_SHARE: f64 = 0.1;

/// The wait for the host, with each GPU's few longest waits cut down to the next one.
fn recurring_host_ns(run: &Run) -> u64 {
    let of_gpu = |gpu: &gpuprof_model::Gpu| {
        Usage::one_off_ns(gpu.longest_gaps.iter().map(|gap| gap.for_host_ns).collect())
    };
    let one_off_ns = match run.phase {
        // A gap in each of a few steps recurs.
        Some(phase) if phase.steps <= RECURRING_GAPS as u64 && phase.slow.is_empty() => 0,
        Some(phase) => phase.totals.one_off_host_ns,
        None => total(run.profile.gpus.iter().map(of_gpu)),
    };
    run.verdict.host_ns.saturating_sub(one_off_ns)
}

/// What the host did for the largest part of the wait. The rows of CUDA calls include those made
/// during start-up, so where calls are to blame the longest gaps are asked instead.
fn main_culprit(run: &Run) -> Option<(IdleCause, Option<FrameId>)> {
    use IdleCause::{
        Blocked, Computing, CopyCall, HostCode, InGraph, Migration, NotSampled, Profiler, Queued,
    };
    let profile = run.profile;
    if run.phase.is_some() {
        let of_host = |cause| !matches!(cause, Queued | InGraph | Profiler | CopyCall | Migration);
        let rows = run.idle.iter().filter(|row| of_host(row.cause));
        let culprit =
            heaviest(rows.map(|row| ((row.cause, call_site(profile, row.stack)), row.idle_ns)));
        return culprit.map(|(culprit, _)| culprit);
    }
    let outside_calls = || {
        profile
            .idle
            .iter()
            .filter(|row| matches!(row.cause, Computing | Blocked | HostCode | NotSampled))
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
        "It ran kernels for {} and waited {} for the host{} (largest part: {}).",
        run.duration(run.verdict.kernels_ns),
        run.duration(idle_ns),
        run.a_step(),
        cause.describe()
    );
    let advice = match run.phase {
        _ if is_mostly_mpi(run, (cause, frame)) => {
            "That is time in MPI: send less, or start the exchange without blocking and launch work that does not need it meanwhile."
        }
        _ if recurring_ns >= idle_ns / 2 => cure(cause),
        Some(_) => "Most of that is in a few slow steps: begin with what differed in them.",
        None => {
            "Most of that is a few long gaps: if they are warm-up, leave them out with --delay or --range."
        }
    };
    Some(Finding {
        frame,
        advice: advice.into(),
        ..run.finding(Rule::StarvedGpu, idle_ns, evidence)
    })
}

fn is_mostly_mpi(run: &Run, culprit: (IdleCause, Option<FrameId>)) -> bool {
    let profile = run.profile;
    let inside = in_mpi(&profile.frames, &profile.stacks);
    let rows = run.idle.iter();
    let rows = rows.filter(|row| (row.cause, call_site(profile, row.stack)) == culprit);
    let most =
        heaviest(rows.map(|row| (row.stack.is_some_and(|it| inside[it.index()]), row.idle_ns)));
    most.is_some_and(|(is_inside, _)| is_inside)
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
    let (mut rows, least) = match run.phase {
        Some(phase) => {
            let calls = phase.totals.calls.iter();
            let calls = calls.map(|own| (&profile[own.site], own.calls, own.host_ns));
            // A large step's one sync counts however few steps there are. A loop's first and last are not summed.
            let least = match phase.launches_per_step >= LEAST_SYNCS {
                true => phase.summed_steps.min(LEAST_SYNCS),
                false => LEAST_SYNCS - 2,
            };
            (waiting_in(profile, calls), least)
        }
        None => (waiting(profile), LEAST_SYNCS),
    };
    rows.retain(|row| {
        row.calls >= least && matches!(row.kind, CallKind::Sync | CallKind::BlockingCopy)
    });
    let main = rows.first()?;
    let idle_ns = total([run.verdict.launches_ns, recurring_host_ns(run)]);
    let at_stake_ns = run.judged_ns(main.host_ns).min(idle_ns);
    if run.share(at_stake_ns) < LEAST_SHARE {
        return None;
    }
    let evidence = format!(
        "{} of {} held the host for {}, and the GPU was idle for {} between its work{}.",
        counted(run.each(main.calls), "call"),
        shortened(&main.api, 40),
        run.duration(main.host_ns),
        run.duration(idle_ns),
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
    let tiny = || kernels_among(profile, run.work).filter(is_tiny);
    let launches = total(tiny().map(|(_, work)| work.durations.timed()));
    let all = total(kernels_among(profile, run.work).map(|(_, work)| work.durations.timed()));
    let at_stake_ns = (run.verdict.launches_ns as f64 * ratio(launches, all)) as u64;
    if launches < LEAST_TINY_LAUNCHES || run.share(at_stake_ns) < LEAST_SHARE {
        return None;
    }
    let evidence = format!(
        "{} of {} launches run for {} on average, and launch overhead left the GPU idle for {}{}.",
        run.count(launches),
        run.count(all),
        duration(total(tiny().map(|(_, work)| work.durations.total_ns)) / launches),
        run.duration(run.verdict.launches_ns),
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
