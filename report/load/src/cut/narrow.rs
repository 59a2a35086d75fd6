//! Sums one process's timeline again, for a stretch of it.

use gpuprof_model::{Durations, Stretch};
use gpuprof_terms::sum::add;
use rustc_hash::FxHashSet;

use crate::idle::Trace;
use crate::observe;
use crate::scan::{Count, Scan};

/// The timeline stays whole, so that a gap at the stretch's edge still has its cause.
pub fn narrow(scan: &mut Scan, trace: &mut Trace) {
    let Some(mut stretch) = scan.cut.take() else {
        return;
    };
    if let Some(launches) = &mut stretch.launches {
        let calls = trace.threads.iter().flat_map(|thread| thread.calls.iter());
        *launches = (calls.filter(|(call, _)| stretch.host.contains(call.start)))
            .map(|(_, made)| u64::from(made.correlation))
            .map(|id| id..id + 1)
            .collect();
    }
    work(scan, trace, &stretch);
    calls(scan, trace, &stretch);
    observe::total_ranges_within(scan, trace, &stretch.host);
    scan.recorded = scan.recorded.intersection(&stretch.gpu);
    scan.observed = scan.observed.within(&stretch.host);
    for watched in trace.watched.values_mut() {
        watched.observed = watched.observed.within(&stretch.gpu);
    }
    scan.cut = Some(stretch);
}

fn work(scan: &mut Scan, trace: &Trace, stretch: &Stretch) {
    let mut kept = vec![Durations::default(); trace.slots.len()];
    let timed = (trace.lanes.iter().flat_map(|lane| lane.ops.iter()))
        .map(|(span, op)| (span.start, Some(span.end - span.start), op));
    let untimed = (trace.untimed.iter()).map(|&(start_ns, op)| (start_ns, None, op));
    for (start_ns, duration_ns, op) in timed.chain(untimed) {
        let (_, site) = trace.slots[op.slot as usize];
        if stretch.has_work(start_ns, site.map(|_| op.correlation)) {
            kept[op.slot as usize].push(duration_ns);
        }
    }
    for slot in scan.work.values_mut() {
        let kept = kept[slot.index as usize];
        add(
            &mut slot.cut_off,
            slot.durations.count.saturating_sub(kept.count),
        );
        slot.selected &= kept.count > 0;
        slot.durations = kept;
    }
}

fn calls(scan: &mut Scan, trace: &Trace, stretch: &Stretch) {
    let mut kept = vec![Count::default(); trace.sites.len()];
    let heard = scan.observed.seen.intersection(&stretch.host);
    for (call, made) in trace.threads.iter().flat_map(|thread| thread.calls.iter()) {
        if stretch.clip(call.clone()).is_some() {
            kept[made.site as usize].add(1, heard.total_within_ns(call));
        }
    }
    let work = scan.work.iter().filter(|(_, slot)| slot.selected);
    let callers: FxHashSet<_> = work.filter_map(|(&(_, site), _)| site).collect();
    for (id, total) in &mut scan.sites {
        total.calls = kept[total.index as usize];
        total.selected &= total.calls.count > 0 || callers.contains(id);
    }
}
