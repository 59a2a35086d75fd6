//! The stretches in which a thread stays in one range and makes no CUDA call, and what it did in them.

use std::cmp::Reverse;
use std::ops::Range;

use gpuprof_record::{Frame, RangeId, StackId, ThreadState};
use rustc_hash::FxHashSet;

use crate::idle::{Thread, Trace};
use crate::sidecar::Sidecar;
use crate::tables::Tables;

/// Handing work to another thread and back takes longer than this.
const SHORTEST_NS: u64 = 5_000;

pub struct Pause {
    pub span: Range<u64>,
    /// The innermost one.
    pub range: RangeId,
    /// Its thread launched right before and after it, as one does that only lost its CPU.
    pub amid_launches: bool,
}

/// Rising.
pub fn pauses(trace: &Trace, thread: &Thread) -> Vec<Pause> {
    let (mut pauses, mut calls) = (Vec::new(), thread.calls.iter().peekable());
    let mut add = |span: Range<u64>, range| {
        let mut keep = |span: Range<u64>, amid_launches| {
            if span.end.saturating_sub(span.start) >= SHORTEST_NS {
                pauses.push(Pause {
                    span,
                    range,
                    amid_launches,
                });
            }
        };
        let (mut from_ns, mut launched) = (span.start, false);
        while let Some((call, made)) = calls.peek().filter(|(call, _)| call.start < span.end) {
            let launches = trace.sites[made.site as usize].makes_work;
            keep(from_ns..call.start, launched && launches);
            launched = launches;
            from_ns = from_ns.max(call.end);
            if call.end > span.end {
                break;
            }
            calls.next();
        }
        keep(from_ns..span.end, false);
    };
    let (mut open, mut at_ns) = (Vec::<(u64, u64, RangeId)>::new(), 0);
    let last = (u64::MAX..u64::MAX, RangeId::default());
    let mut spans: Vec<_> = thread.ranges.iter().collect();
    spans.sort_unstable_by_key(|(span, _)| (span.start, Reverse(span.end)));
    for (span, range) in spans.into_iter().chain([last]) {
        while let Some(&(end_ns, lends_until_ns, inner)) = open.last() {
            add(at_ns..lends_until_ns.min(span.start), inner);
            at_ns = at_ns.max(end_ns.min(span.start));
            if end_ns > span.start {
                break;
            }
            open.pop();
        }
        at_ns = span.start;
        // A range that has outlived one around it cannot lend that one too.
        let outer_ns = open.last().map_or(u64::MAX, |&(_, until_ns, _)| until_ns);
        open.push((span.end, span.end.min(outer_ns), range));
    }
    pauses
}

/// The stacks of threads that wait for a time to pass, and so for no other thread.
fn sleeps(tables: &Tables, sidecar: &Sidecar) -> FxHashSet<StackId> {
    const INNERMOST: usize = 5;
    let is_sleep = |frame: &Frame| {
        let &Frame::Native { image, address } = frame else {
            return false;
        };
        let symbols = sidecar.addresses.get(&(image, address));
        let mut names = symbols
            .into_iter()
            .flatten()
            .flat_map(|symbol| &symbol.function);
        names.any(|name| name.contains("nanosleep") || name == "time_sleep")
    };
    let stacks = tables.stacks.values();
    stacks
        .filter(|stack| stack.frames.iter().rev().take(INNERMOST).any(is_sleep))
        .map(|stack| stack.id)
        .collect()
}

/// What the host's samples say of waits.
pub struct Samples {
    sleeps: FxHashSet<StackId>,
    /// Blocked threads were sampled and running ones were not, so no sample may mean computing.
    pub show_only_waits: bool,
}

impl Samples {
    pub fn new(trace: &Trace, tables: &Tables, sidecar: &Sidecar) -> Self {
        let all = || trace.threads.iter().flat_map(|thread| &thread.samples);
        let has = |state| all().any(|sample| sample.state == state);
        Self {
            sleeps: sleeps(tables, sidecar),
            show_only_waits: has(ThreadState::Blocked) && !has(ThreadState::Running),
        }
    }

    /// The time in `span` for which a thread waited for something, and that for which it computed or slept.
    pub fn divide_ns(&self, thread: &Thread, span: &Range<u64>) -> [u64; 2] {
        let first = (thread.samples).partition_point(|sample| sample.time_ns <= span.start);
        let mut sums = [0, 0];
        for sample in &thread.samples[first..] {
            let from_ns = sample.time_ns.saturating_sub(sample.weight_ns);
            let ns = (sample.time_ns.min(span.end)).saturating_sub(from_ns.max(span.start));
            let waits =
                sample.state == ThreadState::Blocked && !self.sleeps.contains(&sample.stack);
            // A running sample stands for CPU time, which may all have been spent after the span.
            if sample.state == ThreadState::Blocked || sample.time_ns <= span.end {
                gpuprof_terms::sum::add(&mut sums[usize::from(!waits)], ns);
            }
            if sample.time_ns >= span.end {
                break;
            }
        }
        sums
    }
}
