//! Sorts every event into its lane, and finds the gaps between GPU work.

use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::timeline::{Event, stream};
use gpuprof_model::{Gpu, GpuId, ProcessId, Profile, ThreadId, ThreadState, Transfer, Work};
use gpuprof_record::file;
use gpuprof_terms::sum::add;

use super::labels::{Origin, SpanLabels};
use super::spans::{Lanes, Span};

/// Together about 9 MB of page, at the 6.5 bytes that a span of a real run takes.
const MOST_OPS: usize = 1_000_000;
const MOST_GAPS: usize = 100_000;
const MOST_HOST_SPANS: usize = 250_000;
const MOST_STEPS: usize = 100_000;
/// Each number takes a label, so the steps of a longer loop go without.
const MOST_NUMBERED_STEPS: usize = 20_000;

/// In the order shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Track {
    Ranges {
        depth: usize,
    },
    Calls,
    /// A sample's time is only roughly known, so in one lane the two states would hide each other.
    Running,
    Blocked,
    Traced,
}

pub struct Gathered {
    pub ops: Lanes<(GpuId, ProcessId, u32)>,
    /// All but each GPU's longest, which have a cause and are never merged.
    pub gaps: Lanes<GpuId>,
    pub host: Lanes<(ProcessId, ThreadId, Track)>,
    pub steps: Lanes<(GpuId, ProcessId)>,
    pub untimed: u64,
}

pub fn gather(profile: &Profile, labels: &mut SpanLabels) -> Result<Gathered, file::Error> {
    let mut all = Gathered {
        ops: Lanes::new(MOST_OPS),
        gaps: Lanes::new(MOST_GAPS),
        host: Lanes::new(MOST_HOST_SPANS),
        steps: steps(profile, labels),
        untimed: 0,
    };
    let mut busy: Vec<Vec<Range<u64>>> = vec![Vec::new(); profile.gpus.len()];
    let mut depths: Vec<usize> = Vec::new();
    for range in &profile.ranges {
        depths.push(range.parent.map_or(0, |parent| depths[parent.index()] + 1));
    }
    for (process, _) in ProcessId::all(profile) {
        stream::<file::Error>(profile, process, |event| {
            let mut span = |start_ns, ns, origin| Span::single(start_ns, ns, labels.tag(origin));
            match event {
                Event::Op {
                    duration_ns: None, ..
                } => add(&mut all.untimed, 1),
                Event::Op {
                    start_ns,
                    duration_ns: Some(ns),
                    shape: id,
                    site,
                    ..
                } => {
                    let (shape, span) = (profile[id], span(start_ns, ns, Origin::Op(id, site)));
                    all.ops.push((shape.gpu, process, shape.stream), span);
                    if keeps_busy(shape.work) {
                        busy[shape.gpu.index()].push(span.start_ns..span.end_ns);
                    }
                }
                Event::Call {
                    start_ns,
                    duration_ns,
                    site,
                    ..
                } => {
                    let lane = (process, profile[site].thread, Track::Calls);
                    all.host
                        .push(lane, span(start_ns, duration_ns, Origin::Call(site)));
                }
                Event::RangeSpan {
                    start_ns,
                    duration_ns,
                    thread,
                    range,
                } => {
                    let lane = (
                        process,
                        thread,
                        Track::Ranges {
                            depth: depths[range.index()],
                        },
                    );
                    all.host
                        .push(lane, span(start_ns, duration_ns, Origin::Range(range)));
                }
                Event::HostSample {
                    time_ns,
                    weight_ns,
                    thread,
                    state,
                    stack,
                } => {
                    let track = match state {
                        ThreadState::Running => Track::Running,
                        ThreadState::Blocked => Track::Blocked,
                        ThreadState::Traced => Track::Traced,
                    };
                    let start_ns = time_ns.saturating_sub(weight_ns);
                    let span = span(start_ns, time_ns - start_ns, Origin::Sample(state, stack));
                    all.host.push((process, thread, track), span);
                }
            }
            Ok(())
        })?;
        // A job's GPUs are done with one by one, so that the work of only a few is held.
        for (id, gpu) in
            GpuId::all(profile).filter(|(_, gpu)| gpu.processes.iter().max() == Some(&process))
        {
            let busy = std::mem::take(&mut busy[id.index()]);
            let tag = labels.tag(Origin::Gap(None, None));
            each_gap(gpu, busy, 0..u64::MAX, |gap| {
                (all.gaps).push(id, Span::single(gap.start, gap.end - gap.start, tag));
            });
        }
    }
    Ok(all)
}

/// As in the report, a GPU that only waits for a migration is idle.
pub fn keeps_busy(work: Work) -> bool {
    !matches!(work, Work::Transfer(Transfer::Migration { .. }, _))
}

/// The observed time in `window` that is neither busy nor one of the GPU's longest gaps.
pub fn each_gap(
    gpu: &Gpu,
    mut busy: Vec<Range<u64>>,
    window: Range<u64>,
    mut visit: impl FnMut(Range<u64>),
) {
    let longest = gpu.longest_gaps.iter();
    busy.extend(longest.map(|gap| gap.start_ns..gap.start_ns.saturating_add(gap.duration_ns)));
    let taken = Intervals::from_iter(busy);
    for seen in gpu.observed.seen.within(window) {
        taken.split(seen, |part, is_taken| {
            if !is_taken {
                visit(part);
            }
        });
    }
}

fn steps(profile: &Profile, labels: &mut SpanLabels) -> Lanes<(GpuId, ProcessId)> {
    let mut lanes = Lanes::new(MOST_STEPS);
    for own in &profile.steps.loops {
        for step in &own.steps {
            let number = (own.steps.len() <= MOST_NUMBERED_STEPS).then_some(step.number);
            let tag = labels.tag(Origin::Step(number, step.phase));
            let span = Span::single(step.start_ns, step.duration_ns(), tag);
            lanes.push((own.gpu, own.process), span);
        }
    }
    lanes
}
