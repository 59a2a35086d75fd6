//! Gives pieces their times and numbers, and sets warm-up apart.

use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::steps::Step;
use rustc_hash::FxHashSet;

use super::launches::Launches;
use super::pattern::{Piece, Source, wide};
use crate::loops::median;

pub struct Limits<'a> {
    /// The first launches of later capture windows.
    pub breaks: &'a [usize],
    /// The recording may begin or end within a step.
    pub is_cut: bool,
    /// When work may have run that is not on the timeline.
    pub unknown: &'a Intervals,
}

pub fn durations<'a>(steps: &'a [Step], phase: u16) -> impl Iterator<Item = u64> + 'a {
    let own = steps
        .iter()
        .filter(move |step| step.phase == Some(phase) && step.timed);
    own.map(Step::duration_ns)
}

/// `phases` are by piece. A piece with none is a step only among steps that have one.
pub fn steps(
    launches: &Launches,
    pieces: &[Piece],
    phases: &[Option<u16>],
    limits: &Limits,
) -> Vec<Step> {
    let loop_of = |piece: &Piece| match piece.source {
        Source::Turn(number) => Some(number),
        Source::Mark { .. } => Some(0),
        Source::Rest => None,
    };
    let with_phase = pieces
        .iter()
        .zip(phases)
        .filter(|(_, phase)| phase.is_some());
    let loops: FxHashSet<u32> = with_phase.filter_map(|(piece, _)| loop_of(piece)).collect();
    let mark_number = |piece: &Piece| match piece.source {
        Source::Mark { number, .. } => number,
        _ => None,
    };
    let has_numbers = pieces
        .iter()
        .map(mark_number)
        .is_sorted_by(|a, b| a.is_some() && a < b);

    let (mut steps, mut calls) = (Vec::<Step>::with_capacity(pieces.len()), launches.calls());
    let mut last_end = None;
    for (at, piece) in pieces.iter().enumerate() {
        if phases[at].is_none() && !loop_of(piece).is_some_and(|number| loops.contains(&number)) {
            continue;
        }
        let span = wide(&piece.launches);
        let kernels = launches.kernels(span.clone());
        let count = kernels.len() as u32;
        let work = kernels
            .map(|kernel| kernel.span)
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let work = work.unwrap_or_default();
        let host_start_ns = calls.of(span.start).map_or(work.start, |call| call.start);
        let mut step = Step {
            start_ns: work.start,
            end_ns: work.end,
            host_start_ns,
            host_end_ns: calls.of(span.end - 1).map_or(work.end, |call| call.end),
            number: mark_number(piece)
                .filter(|_| has_numbers)
                .unwrap_or(steps.len() as u32),
            launches: count,
            phase: phases[at].filter(|_| !is_cut_off(pieces, at, limits)),
            timed: false,
            summed: false,
        };
        if let Some(before) = steps.last_mut() {
            let follows =
                last_end == Some(span.start) && limits.breaks.binary_search(&span.start).is_err();
            join(before, &mut step, follows, limits.unknown);
        }
        last_end = Some(span.end);
        steps.push(step);
    }
    steps
}

/// A marked step at an edge of the recording that has fewer launches than its neighbour.
fn is_cut_off(pieces: &[Piece], at: usize, limits: &Limits) -> bool {
    if !limits.is_cut || !matches!(pieces[at].source, Source::Mark { .. }) {
        return false;
    }
    let window = |at: usize| {
        pieces.get(at).map(|piece| {
            limits
                .breaks
                .partition_point(|&first| first <= piece.launches.start as usize)
        })
    };
    let is_beside = |other: usize| window(other) == window(at);
    let is_shorter = |other: usize| {
        is_beside(other) && pieces[at].launches.len() * 10 < pieces[other].launches.len() * 9
    };
    !is_beside(at.wrapping_sub(1)) && is_shorter(at + 1)
        || !is_beside(at + 1) && is_shorter(at.wrapping_sub(1))
}

/// Ends `step` where `next` begins, if nothing lies between them.
fn join(step: &mut Step, next: &mut Step, follows: bool, unknown: &Intervals) {
    next.start_ns = next.start_ns.max(step.start_ns);
    next.end_ns = next.end_ns.max(next.start_ns);
    next.host_start_ns = next.host_start_ns.max(step.host_start_ns);
    next.host_end_ns = next.host_end_ns.max(next.host_start_ns);
    let whole: Range<u64> = step.start_ns..next.start_ns;
    // A long pause before other work is that work's set-up, or a server's wait for a request.
    let is_own_pause =
        step.phase == next.phase || next.start_ns.saturating_sub(step.end_ns) <= step.duration_ns();
    step.timed = follows
        && is_own_pause
        && unknown.total_within_ns(whole.clone()) <= (whole.end - whole.start) / 10;
    if step.timed {
        (step.end_ns, step.host_end_ns) = (next.start_ns, next.host_start_ns);
    }
    step.end_ns = step.end_ns.min(next.start_ns);
    step.host_end_ns = step.host_end_ns.min(next.host_start_ns);
}

/// Takes the slow steps at a phase's start out of it, and gives the median of the others.
pub fn settle(steps: &mut [Step], phase: u16, compiling: &Intervals) -> u64 {
    let is_own = |step: &&mut Step| step.phase == Some(phase);
    if durations(steps, phase).next().is_none() {
        // As with one capture window for each step: its own work is all that is known.
        steps
            .iter_mut()
            .filter(is_own)
            .for_each(|step| step.timed = true);
    }
    let mut times: Vec<u64> = durations(steps, phase).collect();
    let (count, later) = (times.len(), times.len() / 2);
    let usual_ns = median(&mut times[later..]).unwrap_or(0) as f64;
    let is_warm_up = |step: &&mut Step| {
        let factor = match count {
            _ if compiling.total_within_ns(step.span()) as f64 > usual_ns / 5.0 => 1.2,
            ..8 => 2.5,
            _ => 1.5,
        };
        step.duration_ns() as f64 > usual_ns * factor
    };
    let leading = steps.iter_mut().filter(is_own).take(later);
    leading
        .take_while(is_warm_up)
        .for_each(|step| step.phase = None);
    steps
        .iter_mut()
        .filter(is_own)
        .for_each(|step| step.summed = step.timed);
    times.clear();
    times.extend(durations(steps, phase));
    median(&mut times).unwrap_or(0)
}
