//! From one process's timeline to its steps.

use std::cell::RefCell;
use std::ops::Range;

use gpuprof_model::Blind;
use gpuprof_model::intervals::Intervals;
use gpuprof_model::steps::Step;
use gpuprof_record::{CallKind, DeviceId};
use gpuprof_terms::sum::{add, total};

use super::launches::Launches;
use super::marks::Marks;
use super::origins::Origins;
use super::pattern::{self, Hints, Piece, Sequence, Source, wide};
use super::slow;
use super::sums::{self, Adder};
use super::symbols::{self, Detail};
use super::timing::{self, Limits};
use crate::idle::{LaneKind, Part, Trace};
use crate::loops::{Found, FoundPhase, MOST_SLOW, Slow};
use crate::scan::Scan;
use crate::sidecar::Sidecar;
use crate::{cut, floors};

/// With names alone, the same kernel from several lines looks like a loop. It takes this many turns to be one.
const LEAST_TURNS_BY_NAME: usize = 10;

/// Leaves the loops in `scan`, and their parts in `trace` for idle blame.
pub fn find(scan: &mut Scan, trace: &mut Trace, sidecar: Sidecar) {
    let (mut origins, marks) = (
        Origins::new(&scan.tables, sidecar),
        Marks::of(&scan.tables, trace),
    );
    let calls = trace.threads.iter().flat_map(|thread| thread.calls.iter());
    let jit = calls.filter(|(_, call)| trace.sites[call.site as usize].kind == CallKind::Jit);
    let compiling: Intervals = jit.map(|(span, _)| span).collect();
    let mut loops = Vec::new();
    for device in trace.gpus.keys().copied().collect::<Vec<_>>() {
        let Some(mut found) = steps_on(scan, trace, device, &mut origins, &marks) else {
            continue;
        };
        let parts = add_figures(&mut found, scan, trace, &compiling);
        if found.steps.iter().any(|step| step.phase.is_some()) {
            trace.parts.insert(device, parts);
            loops.push(found);
        }
    }
    scan.loops = loops;
}

/// Pieces with their phases, and each phase's [`FoundPhase::names`].
type Sorted = (Vec<Piece>, Vec<Option<u16>>, Vec<u64>);

fn steps_on(
    scan: &Scan,
    trace: &Trace,
    device: DeviceId,
    origins: &mut Origins,
    marks: &Marks,
) -> Option<Found> {
    let launches = Launches::of(trace, device);
    let breaks = breaks(scan, &launches);
    let calls = RefCell::new(launches.calls());
    let called = |launch| Some(calls.borrow_mut().of(launch)?.start);
    let mut sequence = |detail| symbols::sequence(scan, trace, &launches, origins, detail);
    let mut infer = |detail| {
        let sequence = sequence(detail);
        sorted(
            &sequence,
            &launches,
            pattern::pieces(&sequence, &called, &breaks),
        )
    };
    let has_turns = |(pieces, phases, _): &Sorted| {
        let turns = pieces
            .iter()
            .zip(phases)
            .filter(|(piece, phase)| piece.source != Source::Rest && phase.is_some());
        turns.count() >= LEAST_TURNS_BY_NAME
    };
    let (mark, (pieces, phases, names)) = match marks.pieces(&launches) {
        Some((pieces, mark)) => (
            Some(mark),
            sorted(&sequence(Detail::Places), &launches, pieces)?,
        ),
        None => (
            None,
            infer(Detail::Places).or_else(|| infer(Detail::Names).filter(has_turns))?,
        ),
    };
    let unseen = trace.watched[&device].observed.unseen.iter();
    let unknown = unseen.filter(|unseen| {
        matches!(
            unseen.why,
            Blind::OutsideWindow | Blind::LostRecords | Blind::Capped
        )
    });
    let limits = Limits {
        breaks: &breaks,
        is_cut: scan.info.windowed || scan.capped_ns.is_some() || !scan.is_complete(),
        unknown: &unknown.map(|unseen| unseen.span.clone()).collect(),
    };
    let phase = |names| FoundPhase {
        names,
        ..FoundPhase::default()
    };
    Some(Found {
        device,
        mark,
        steps: timing::steps(&launches, &pieces, &phases, &limits),
        phases: names.into_iter().map(phase).collect(),
        warm_up: Default::default(),
        between: Default::default(),
    })
}

/// `None` with no phase.
fn sorted(sequence: &Sequence, launches: &Launches, pieces: Vec<Piece>) -> Option<Sorted> {
    // A collective lasts as long as other ranks make it, which says nothing of the step.
    let time_ns = |piece: &Piece| {
        let mut times = [0, 0];
        for at in wide(&piece.launches) {
            let hints = sequence.symbol(at).hints;
            let waits = hints.has(Hints::COLLECTIVE) && !hints.has(Hints::GRAPH);
            let kernels = launches.kernels(at..at + 1);
            add(
                &mut times[usize::from(waits)],
                total(kernels.map(|kernel| kernel.span.end - kernel.span.start)),
            );
        }
        times.into_iter().find(|&ns| ns > 0).unwrap_or(0)
    };
    let kernel_ns: Vec<u64> = pieces.iter().map(time_ns).collect();
    let phases = pattern::phases(sequence, &pieces, &kernel_ns);
    let names = |phase| {
        let own = || {
            pieces
                .iter()
                .zip(&phases)
                .filter(move |(_, own)| **own == Some(phase))
        };
        let middle = own()
            .nth(own().count() / 2)
            .map_or(0..0, |(piece, _)| wide(&piece.launches));
        middle.fold(0, |sum: u64, at| sum.wrapping_add(sequence.symbol(at).name))
    };
    let names = (0..=*phases.iter().flatten().max()?).map(names).collect();
    Some((pieces, phases, names))
}

/// The first launch of each capture window but the first.
fn breaks(scan: &Scan, launches: &Launches) -> Vec<usize> {
    let (mut breaks, mut calls, mut window) = (Vec::new(), launches.calls(), None);
    for launch in (0..launches.len()).take_while(|_| scan.info.windowed) {
        let own = calls
            .of(launch)
            .and_then(|call| scan.recorded.last_begun(call.end));
        if own > window {
            breaks.extend(window.map(|_| launch));
            window = own;
        }
    }
    breaks
}

/// Gives the loop's parts.
fn add_figures(
    found: &mut Found,
    scan: &Scan,
    trace: &Trace,
    compiling: &Intervals,
) -> Vec<(Range<u64>, Part)> {
    let Found {
        steps,
        phases,
        device,
        ..
    } = found;
    let mut outliers = Vec::new();
    for (number, phase) in (0..).zip(phases.iter_mut()) {
        phase.median_ns = timing::settle(steps, number, compiling);
        outliers.push(slow::outliers(steps, number, phase.median_ns, compiling));
    }
    let lanes = trace.work_lanes().filter(|lane| lane.key.device == *device);
    let kernels = lanes.filter(|lane| lane.key.kind == LaneKind::Kernel);
    let work = kernels.filter_map(|lane| Some(lane.ops.get(0)?.0.start..lane.end_ns));
    let work = work.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    let mut parts = sums::parts(steps, work.unwrap_or_default());
    if let Some(stretch) = &scan.cut {
        cut::narrow_loop(stretch, steps, &mut parts, &mut outliers);
    }
    let mut floors = floors::measure(scan, trace, *device, steps);
    let adder = Adder::new(scan, trace, *device);
    let spans = |part| -> Vec<_> {
        parts
            .iter()
            .filter(|(_, own)| *own == part)
            .map(|(span, _)| span.clone())
            .collect()
    };
    for ((number, phase), outliers) in (0..).zip(phases.iter_mut()).zip(outliers) {
        phase.floors = floors.remove(&number);
        phase.sums = adder.sums(
            &spans(Part::Phase(number)),
            &sums::host_spans(steps, number),
        );
        let is_summed = |step: &&Step| step.summed && step.phase == Some(number);
        let summed = steps.iter().filter(is_summed).count() as u64;
        let slow = |&step: &usize| {
            let own = adder.sums(&[steps[step].span()], &[]);
            let work = slow::growth(&scan.tables, &own, steps[step].summed, &phase.sums, summed);
            Slow { step, work }
        };
        phase.slow = outliers.iter().take(MOST_SLOW).map(slow).collect();
        let last = adder.last_spans(steps, number);
        (phase.last_steps, phase.last_sums) = (last.len() as u64, adder.sums(&last, &[]));
        phase.summed_steps = summed;
        phase.slow_count = outliers.len() as u64;
    }
    found.warm_up = adder.sums(&spans(Part::WarmUp), &[]);
    found.between = adder.sums(&spans(Part::Between), &[]);
    let slow = phases.iter().flat_map(|phase| &phase.slow);
    parts.extend(slow.map(|slow| (steps[slow.step].span(), Part::Slow(slow.step))));
    parts
}
