//! From one process's timeline to its steps.

use std::cell::RefCell;

use gpuprof_model::Blind;
use gpuprof_model::intervals::Intervals;
use gpuprof_record::{CallKind, DeviceId};

use super::figures::add_figures;
use super::launches::Launches;
use super::marks::Marks;
use super::origins::Origins;
use super::pattern::{self, wide};
use super::sorting::{holds_by_name, sorted};
use super::symbols::{self, Detail};
use super::timing::{self, Limits};
use crate::idle::Trace;
use crate::loops::{Found, FoundPhase};
use crate::scan::Scan;
use crate::sidecar::Sidecar;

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
    let (mark, (pieces, phases, names)) = match marks.pieces(&launches) {
        Some((pieces, mark)) => (
            Some(mark),
            sorted(&sequence(Detail::Places), &launches, pieces)?,
        ),
        None => (
            None,
            infer(Detail::Places).or_else(|| infer(Detail::Names).filter(holds_by_name))?,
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
        is_partial: pieces.len() >= pattern::MOST_PIECES
            && pieces
                .last()
                .is_some_and(|last| wide(&last.launches).end < launches.len()),
        steps: timing::steps(&launches, &pieces, &phases, &limits),
        phases: names.into_iter().map(phase).collect(),
        warm_up: Default::default(),
        between: Default::default(),
    })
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
