//! How long the host waited for the GPU in one step.

use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_record::{HostSample, ThreadState};
use gpuprof_terms::sum::total;

use super::costs::{Cost, Costs};
use super::walker::Op;
use crate::idle::{Thread, Trace};

/// A thread with less than this part of a step's launches does not set its pace.
const LEAST_PART: usize = 10;
/// With only a few launches queued, a call was held up if it took this many times the usual.
const FEW_QUEUED: usize = 8;
const HELD_UP: u64 = 10;
/// A shorter pause between calls is not taken for a wait.
const LEAST_PAUSE_NS: u64 = 100_000;

/// `step` is on the host's side, and `ops` is the work of all the process's GPUs meanwhile.
///
/// Threads that take turns, as PyTorch's forward and backward do, wait as one. Of threads that work
/// side by side, the one that waits least sets the pace. `None` if no launch call is on record.
pub fn waited_ns(trace: &Trace, costs: &Costs, step: Range<u64>, ops: &[Op]) -> Option<u64> {
    let threads = trace.threads.iter();
    let active = threads.filter(|thread| calls_in(thread, &step) > 0);
    let active: Vec<(&Thread, usize)> = active
        .map(|thread| (thread, launches_in(trace, thread, &step)))
        .collect();
    let launches: usize = active.iter().map(|&(_, launches)| launches).sum();
    let paces = |own: usize| own > 0 && own * LEAST_PART >= launches;
    let gpu = Gpu::new(trace, ops, &active);
    let waits: Vec<Vec<Range<u64>>> = (active.iter())
        .map(|&(thread, _)| gpu.waits(costs, thread, &step))
        .collect();
    let mut of_all = match costs.has_waits {
        true => Vec::new(),
        false => gpu.pauses(&step),
    };
    for (&(thread, _), waits) in active.iter().zip(&waits) {
        let others =
            || (active.iter()).filter(|&&(other, own)| paces(own) && other.id != thread.id);
        let alone = |wait: &&Range<u64>| !others().any(|(other, _)| works_in(other, wait));
        of_all.extend(waits.iter().filter(alone).cloned());
    }
    (active.iter().zip(waits))
        .filter(|&(&(_, own), _)| paces(own))
        .map(|(_, own)| Intervals::from_iter(own.into_iter().chain(of_all.iter().cloned())))
        .map(|waits| waits.total_within_ns(step.clone()))
        .min()
}

fn calls_in(thread: &Thread, span: &Range<u64>) -> usize {
    (thread.calls.first_from(span.end)).saturating_sub(thread.calls.first_from(span.start))
}

fn launches_in(trace: &Trace, thread: &Thread, span: &Range<u64>) -> usize {
    let calls = thread.calls.first_from(span.start)..thread.calls.first_from(span.end);
    (calls.filter_map(|at| thread.calls.get(at)))
        .filter(|(_, made)| trace.sites[made.site as usize].makes_work)
        .count()
}

fn samples_in<'a>(thread: &'a Thread, span: &Range<u64>) -> &'a [HostSample] {
    let after = |ns| thread.samples.partition_point(|own| own.time_ns <= ns);
    &thread.samples[after(span.start)..after(span.end.max(span.start))]
}

fn works_in(thread: &Thread, span: &Range<u64>) -> bool {
    let samples = samples_in(thread, span).iter();
    let running = samples.filter(|sample| sample.state == ThreadState::Running);
    calls_in(thread, span) > 0
        || total(running.map(|own| own.weight_ns.min(own.time_ns - span.start)))
            > (span.end - span.start) / 2
}

struct Gpu<'a> {
    trace: &'a Trace,
    ops: &'a [Op],
    /// For each of `ops`: when it and all before it had ended.
    until_ns: Vec<u64>,
    threads: &'a [(&'a Thread, usize)],
}

impl<'a> Gpu<'a> {
    fn new(trace: &'a Trace, ops: &'a [Op], threads: &'a [(&'a Thread, usize)]) -> Self {
        let ends = ops.iter().scan(0, |until_ns, op| {
            *until_ns = op.span.end.max(*until_ns);
            Some(*until_ns)
        });
        Self {
            trace,
            ops,
            until_ns: ends.collect(),
            threads,
        }
    }

    /// The last work to start before `time_ns`, and when all up to it had ended.
    fn begun_by(&self, time_ns: u64) -> Option<(&Op, u64)> {
        let last = (self.ops.partition_point(|op| op.span.start < time_ns)).checked_sub(1)?;
        Some((&self.ops[last], self.until_ns[last]))
    }

    fn waits(&self, costs: &Costs, thread: &Thread, step: &Range<u64>) -> Vec<Range<u64>> {
        let first = thread.calls.first_from(step.start).saturating_sub(1);
        let calls = || {
            let later = (first..).map_while(|at| thread.calls.get(at));
            later.take_while(|(call, _)| call.start < step.end)
        };
        let mut waits: Vec<_> = calls()
            .filter_map(|(call, made)| {
                self.wait(costs.sites[made.site as usize], call, made.correlation)
            })
            .collect();
        let polls = polls(costs, thread, step);
        waits.extend(polls.iter().filter_map(|poll| self.while_busy(poll)));
        waits
    }

    /// The pauses of all threads that end with the GPU's work: it ran for most of each, and none was left.
    fn pauses(&self, step: &Range<u64>) -> Vec<Range<u64>> {
        let calls =
            (self.threads.iter()).flat_map(|(thread, _)| thread.calls.begun_in(step.clone()));
        let calls: Intervals = calls.map(|(call, _)| call).collect();
        let pauses = Intervals::from(step.clone()).without(&calls);
        let busy: Intervals = self.ops.iter().map(|op| op.span.clone()).collect();
        let wait = |pause: Range<u64>| {
            let (_, until_ns) = self.begun_by(pause.end)?;
            let least_ns = ((pause.end - pause.start) / 2).max(LEAST_PAUSE_NS);
            (until_ns <= pause.end && busy.total_within_ns(pause.clone()) >= least_ns)
                .then_some(pause.start..until_ns)
        };
        pauses.iter().filter_map(wait).collect()
    }

    /// The span up to where the GPU ran dry.
    fn while_busy(&self, span: Range<u64>) -> Option<Range<u64>> {
        let (_, until_ns) = self.begun_by(span.end)?;
        Some(span.start..until_ns.min(span.end)).filter(|wait| !wait.is_empty())
    }

    /// The part of a call that an infinitely fast GPU would spare.
    fn wait(&self, cost: Cost, call: Range<u64>, correlation: u32) -> Option<Range<u64>> {
        let took_ns = call.end - call.start;
        match cost {
            Cost::Own => None,
            Cost::Syncs => Some(call),
            Cost::Waits => self.while_busy(call),
            Cost::Drains => {
                let (_, until_ns) = self.begun_by(call.end)?;
                self.while_busy(call.clone())
                    .filter(|_| until_ns <= call.end)
            }
            Cost::Queues { usual_ns, .. } if took_ns <= usual_ns.saturating_add(usual_ns / 2) => {
                None
            }
            Cost::Queues { usual_ns, full_at } => {
                let (last, _) = self.begun_by(call.end)?;
                // As under CUDA_LAUNCH_BLOCKING.
                if full_at > 0 && last.correlation == correlation && last.span.end <= call.end {
                    return Some(last.span.clone());
                }
                let depth = match took_ns / HELD_UP > usual_ns {
                    true => full_at.min(FEW_QUEUED),
                    false => full_at,
                };
                (self.while_busy(call.start + usual_ns..call.end))
                    .filter(|_| self.is_queued(last, call.start, depth))
            }
        }
    }

    /// Whether `depth` calls were made since that of the running work. Work whose call was not seen is old.
    fn is_queued(&self, running: &Op, time_ns: u64, depth: usize) -> bool {
        running.call(self.trace).is_none_or(|call| {
            let since = |&(thread, _): &(&Thread, usize)| calls_in(thread, &(call.start..time_ns));
            self.threads.iter().map(since).sum::<usize>() >= depth
        })
    }
}

/// When a thread's samples were in the driver, outside its recorded calls. One amid launches adds next to nothing.
fn polls(costs: &Costs, thread: &Thread, step: &Range<u64>) -> Intervals {
    let (mut polls, mut polled_ns) = (Vec::new(), None);
    for sample in samples_in(thread, step) {
        let is_poll = costs.polling.contains(&sample.stack);
        if is_poll {
            let before = thread.calls.first_from(sample.time_ns).checked_sub(1);
            let called_ns =
                (before.and_then(|at| thread.calls.get(at))).map_or(0, |(call, _)| call.end);
            // A thread that lost its core between two polls has no sample for that time.
            let from_ns = polled_ns.unwrap_or(sample.time_ns.saturating_sub(sample.weight_ns));
            polls.push(from_ns.max(called_ns).min(sample.time_ns)..sample.time_ns);
        }
        polled_ns = is_poll.then_some(sample.time_ns);
    }
    polls.into_iter().collect()
}
