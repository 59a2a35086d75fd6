//! Cuts one gap into parts, each with one culprit.

use std::ops::Range;

use gpuprof_model::IdleCause;
use gpuprof_model::intervals::Intervals;
use gpuprof_record::CallKind;

use super::cells::Ledgers;
use super::culprit::Culprit;
use super::ledger::Phase;
use super::trace::{LaneKey, SiteFacts, Thread, Trace};

/// The operation before or after a gap.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub process: usize,
    pub lane: &'a LaneKey,
    pub correlation: u32,
}

/// Positions in one thread's lists. Gaps come in time order, so the first two only advance.
#[derive(Clone, Copy, Default)]
struct Cursor {
    call: usize,
    sample: usize,
    last_launch: usize,
}

pub struct Charger<'a> {
    traces: &'a [Trace],
    migrations: &'a Intervals,
    /// These two are by process, and filled in when it is first met.
    own_setup: Vec<Intervals>,
    cursors: Vec<Vec<Cursor>>,
    pub ledger: Ledgers,
    /// The gaps in which a graph may have run more turns.
    pub untraced: Vec<Range<u64>>,
}

impl<'a> Charger<'a> {
    pub fn new(traces: &'a [Trace], migrations: &'a Intervals, ledger: Ledgers) -> Self {
        Self {
            traces,
            migrations,
            own_setup: vec![Intervals::default(); traces.len()],
            cursors: vec![Vec::new(); traces.len()],
            ledger,
            untraced: Vec::new(),
        }
    }

    /// The position of the thread that launched an operation.
    fn launcher(&mut self, edge: Edge) -> usize {
        let trace = &self.traces[edge.process];
        if self.cursors[edge.process].is_empty() {
            self.cursors[edge.process] = vec![Cursor::default(); trace.threads.len()];
            self.own_setup[edge.process] = trace.own_setup.iter().cloned().collect();
        }
        edge.lane.thread.unwrap_or(trace.main_thread)
    }

    pub fn gap(&mut self, mut gap: Range<u64>, before: Option<Edge>, after: Option<Edge>) {
        let graph = before.filter(|edge| edge.lane.in_graph);
        let same_launch = graph
            .zip(after)
            .is_some_and(|(a, b)| (a.process, a.correlation) == (b.process, b.correlation));
        if let Some(graph) = graph.filter(|edge| self.traces[edge.process].has_conditional_graphs) {
            let known_from = if same_launch {
                gap.end
            } else {
                self.end_of_wait(graph, &gap)
            };
            self.untraced.push(gap.start..known_from);
            gap.start = known_from;
        }
        let Some(owner) = after.or(before).filter(|_| !gap.is_empty()) else {
            return;
        };
        self.ledger.open(&gap);
        let queued_from = match after {
            Some(_) if same_launch => gap.start,
            Some(after) => self
                .submitted_ns(after)
                .map_or(gap.end, |ns| ns.clamp(gap.start, gap.end)),
            None => gap.end,
        };
        // A thread that does not exist yet holds nothing up.
        let handover = match (before, after) {
            (Some(_), Some(after)) => self.born_ns(after).clamp(gap.start, queued_from),
            _ => gap.start,
        };
        let queued = if same_launch {
            IdleCause::InGraph
        } else {
            IdleCause::Queued
        };
        let migrations = self.migrations;
        migrations.split(gap, |part, migrating| {
            let clip = |from: u64, to: u64| part.start.max(from)..part.end.min(to);
            if migrating {
                return self.charge_gpu(owner.process, IdleCause::Migration, part);
            }
            self.charge_launcher(before.unwrap_or(owner), clip(0, handover));
            self.charge_launcher(owner, clip(handover, queued_from));
            self.charge_gpu(owner.process, queued, clip(queued_from, u64::MAX));
        });
        self.ledger.close();
    }

    fn born_ns(&mut self, edge: Edge) -> u64 {
        let (trace, thread) = (&self.traces[edge.process], self.launcher(edge));
        let first_ns = trace.threads[thread]
            .first_ns()
            .filter(|_| thread != trace.main_thread);
        first_ns.unwrap_or(trace.start_ns)
    }

    /// When the call that launched an operation returned.
    fn submitted_ns(&mut self, edge: Edge) -> Option<u64> {
        let thread = self.launcher(edge);
        let calls = &self.traces[edge.process].threads[thread].calls;
        let last = &mut self.cursors[edge.process][thread].last_launch;
        *last = calls.find(*last, edge.correlation, |call| call.correlation)?;
        Some(calls.get(*last)?.0.end)
    }

    /// A graph with untraced turns is only known to be over once its thread has waited for it.
    fn end_of_wait(&mut self, graph: Edge, gap: &Range<u64>) -> u64 {
        let (trace, thread) = (&self.traces[graph.process], self.launcher(graph));
        let calls = &trace.threads[thread].calls;
        let first = &mut self.cursors[graph.process][thread].call;
        while calls
            .get(*first)
            .is_some_and(|(span, _)| span.end <= gap.start)
        {
            *first += 1;
        }
        let mut during = (*first..)
            .map_while(|index| calls.get(index))
            .take_while(|(span, _)| span.start < gap.end);
        let wait = during.find(|(_, call)| {
            matches!(
                trace.sites[call.site as usize].kind,
                CallKind::Sync | CallKind::BlockingCopy
            )
        });
        wait.map_or(gap.end, |(span, _)| span.end.clamp(gap.start, gap.end))
    }

    /// Charges time that no host thread is to blame for.
    fn charge_gpu(&mut self, process: usize, cause: IdleCause, span: Range<u64>) {
        for (phase, part) in phases(&self.traces[process], span) {
            self.ledger.exact(
                Culprit {
                    process,
                    cause,
                    stack: None,
                },
                phase,
                part.end - part.start,
            );
        }
    }

    fn charge_launcher(&mut self, edge: Edge, span: Range<u64>) {
        if span.is_empty() {
            return;
        }
        let (process, trace, index) = (
            edge.process,
            &self.traces[edge.process],
            self.launcher(edge),
        );
        let mut walk = Walk {
            process,
            index,
            trace,
            thread: &trace.threads[index],
            cursor: &mut self.cursors[process][index],
            ledger: &mut self.ledger,
        };
        for (phase, part) in phases(trace, span) {
            self.own_setup[process].split(part, |part, own| match own {
                true => walk.ledger.exact(
                    Culprit {
                        process,
                        cause: IdleCause::Profiler,
                        stack: None,
                    },
                    phase,
                    part.end - part.start,
                ),
                false => walk.calls(phase, part),
            });
        }
    }
}

fn phases(trace: &Trace, span: Range<u64>) -> impl Iterator<Item = (Phase, Range<u64>)> {
    let Range { start, end } = trace.steady;
    [
        (Phase::Startup, span.start..span.end.min(start)),
        (Phase::Steady, span.start.max(start)..span.end.min(end)),
        (Phase::Exit, span.start.max(end)..span.end),
    ]
    .into_iter()
    .filter(|(_, part)| !part.is_empty())
}

/// Follows one thread through idle time.
struct Walk<'a> {
    process: usize,
    index: usize,
    trace: &'a Trace,
    thread: &'a Thread,
    cursor: &'a mut Cursor,
    ledger: &'a mut Ledgers,
}

impl Walk<'_> {
    fn calls(&mut self, phase: Phase, mut span: Range<u64>) {
        while let Some((call, made)) = self
            .thread
            .calls
            .get(self.cursor.call)
            .filter(|(call, _)| call.start < span.end)
        {
            let inside = call.start.max(span.start)..call.end.min(span.end);
            if !inside.is_empty() {
                self.between_calls(phase, span.start..inside.start);
                let SiteFacts { kind, stack, .. } = self.trace.sites[made.site as usize];
                let culprit = Culprit {
                    process: self.process,
                    cause: cause_in_call(kind, phase),
                    stack,
                };
                self.ledger.exact(culprit, phase, inside.end - inside.start);
                span.start = inside.end;
            }
            if call.end > span.end {
                break;
            }
            self.cursor.call += 1;
        }
        self.between_calls(phase, span);
    }

    fn between_calls(&mut self, phase: Phase, span: Range<u64>) {
        if span.is_empty() {
            return;
        }
        let (samples, next) = (&self.thread.samples, &mut self.cursor.sample);
        let mut pass = |until_ns: u64| {
            *next += samples[*next..]
                .iter()
                .take_while(|sample| sample.time_ns <= until_ns)
                .count();
            *next
        };
        let within = pass(span.start)..pass(span.end);
        self.ledger.sampled(
            self.process,
            self.index,
            phase,
            span,
            &samples[within],
            self.trace.sees_all_states,
        );
    }
}

fn cause_in_call(kind: CallKind, phase: Phase) -> IdleCause {
    match kind {
        CallKind::Jit => IdleCause::Jit,
        CallKind::Allocation => IdleCause::Allocation,
        CallKind::Profiler => IdleCause::Profiler,
        CallKind::Launch | CallKind::GraphLaunch => phase.or(IdleCause::LaunchCall),
        CallKind::AsyncCopy | CallKind::BlockingCopy => phase.or(IdleCause::CopyCall),
        CallKind::Sync => phase.or(IdleCause::SyncCall),
        CallKind::Context => phase.or(IdleCause::Context),
        CallKind::GraphBuild => phase.or(IdleCause::GraphBuild),
    }
}
