//! Counts and host times of NVTX ranges, over the time in which their launches were recorded.

use gpuprof_model::ProcessId;
use gpuprof_model::latencies::Entry;
use gpuprof_record::RangeId;
use rustc_hash::FxHashSet;

use crate::idle::Trace;
use crate::scan::Scan;
use gpuprof_model::intervals::Intervals;

/// `heard` is the time whose launches are in the file. With a selection, the ranges around it are
/// given the time that they share with it.
pub fn total(scan: &mut Scan, trace: &Trace, heard: &Intervals, selection: Option<&Intervals>) {
    let tables = &scan.tables;
    let mut around = FxHashSet::<RangeId>::default();
    for range in tables.ranges.iter().rev().filter(|_| selection.is_some()) {
        if tables.named_ranges.contains(&range.id) || around.contains(&range.id) {
            around.extend(range.parent);
        }
    }
    let heard_in_selection = selection.map(|selection| selection.intersection(heard));
    let time_of = |range| match &heard_in_selection {
        Some(_) if tables.selected_ranges.contains(&range) => Some(heard),
        Some(time) => around.contains(&range).then_some(time),
        None => Some(heard),
    };
    for thread in &trace.threads {
        for (span, range) in thread.ranges.iter() {
            let Some(time) = time_of(range) else { continue };
            let ns = time.total_within_ns(span.clone());
            if ns > 0 || time.contains(span.start) {
                scan.range_spans.entry(range).or_default().add(1, ns);
                scan.latencies.entry(range).or_default().push(Entry {
                    process: ProcessId::at(0),
                    start_ns: span.start,
                    duration_ns: span.end - span.start,
                });
            }
        }
    }
    for total in scan.range_totals.iter().flatten() {
        if time_of(total.range).is_some() {
            let count = scan.range_spans.entry(total.range).or_default();
            count.add(total.count, total.total_ns);
        }
    }
}

/// The same again, for a stretch of the timeline. What was summed past its cap has no place in it.
pub fn total_within(scan: &mut Scan, trace: &Trace, time: &Intervals) {
    scan.range_spans.clear();
    scan.latencies.clear();
    scan.range_totals.iter_mut().for_each(Vec::clear);
    let selection = (!scan.tables.named_ranges.is_empty()).then(|| scan.in_range.clone());
    total(
        scan,
        trace,
        &scan.heard.intersection(time),
        selection.as_ref(),
    );
}
