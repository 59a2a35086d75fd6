//! Which part of a process's life was recorded, and in which part a gap can be trusted to be one.

use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_record::{HostSample, Notice, ThreadId, ThreadState};

use super::scan::Scan;
use crate::idle::Trace;

pub fn finish(scan: &mut Scan, trace: &mut Trace, range_selected: bool) {
    trace.sort();
    if scan.capped_ns.is_some() && scan.fault.is_none() {
        // Totals carry no times.
        scan.last_ns = scan.last_ns.max(scan.tally.time_ns);
    }
    let work = trace.work_extent().unwrap_or(scan.last_ns..scan.last_ns);
    let life = scan.info.start_ns.min(work.start)..scan.last_ns;
    let in_range: Intervals = std::mem::take(&mut scan.selected_host)
        .into_iter()
        .collect();
    scan.windows.sort_by_key(|&(time_ns, _)| time_ns);
    let windows = if scan.info.windowed {
        windows(&scan.windows, life.end)
    } else {
        Intervals::from_iter([life.clone()])
    };
    scan.recorded = match range_selected {
        true => in_range
            .iter()
            .chain(std::mem::take(&mut scan.selected_gpu))
            .flat_map(|span| windows.within(span))
            .collect(),
        false => windows,
    };

    // Work that ran after the last that reached the file would look like idle time.
    let whole = scan.is_complete() && scan.capped_ns.is_none();
    let trusted = 0..if whole { u64::MAX } else { work.end };
    trace.watched = scan.recorded.within(trusted).collect();
    let extent = scan.recorded.extent().unwrap_or(0..0);
    let saw_start =
        !scan.info.windowed || scan.cuda_started_ns.is_some_and(|ns| extent.start <= ns);
    let saw_exit = !scan.info.windowed
        || scan
            .windows
            .last()
            .is_some_and(|&(time_ns, open)| open || time_ns >= life.end);
    // Uploads before the first kernel do not end start-up: the first launch still loads its code.
    let started_ns = trace.first_kernel_ns().unwrap_or(work.start);
    trace.steady = if saw_start && !range_selected {
        started_ns
    } else {
        0
    }..if saw_exit && !range_selected {
        work.end
    } else {
        u64::MAX
    };
    trace.start_ns = life.start;
    trace.has_conditional_graphs = scan
        .notes
        .iter()
        .any(|note| note.code == Notice::ConditionalGraph.code());
    let is_running =
        |sample: &HostSample| sample.state == ThreadState::Running && sample.weight_ns > 0;
    let waits_unseen = Notice::WaitsUnseen {
        error: String::new(),
    }
    .code();
    trace.sees_all_states = !scan.notes.iter().any(|note| note.code == waits_unseen)
        && (trace.threads.iter()).any(|thread| thread.samples.iter().any(is_running));
    trace.main_thread = main_thread(scan, trace);
    trace.gpus = trace
        .lanes
        .iter()
        .map(|lane| (lane.key.device, scan.tables.gpu_key(lane.key.device)))
        .collect();

    let samples = trace.threads.iter().flat_map(|thread| &thread.samples);
    for sample in samples.filter(|sample| !range_selected || in_range.contains(sample.time_ns)) {
        scan.host
            .entry((sample.thread, sample.state, sample.stack))
            .or_default()
            .add(1, sample.weight_ns);
    }
    scan.in_range = in_range;
    // Samples on an event that is not time say nothing of how idle time was spent.
    if scan
        .host_sampler
        .as_ref()
        .is_some_and(|sampler| sampler.frequency_hz == 0)
    {
        trace
            .threads
            .iter_mut()
            .for_each(|thread| thread.samples.retain(|sample| sample.weight_ns > 0));
    }
}

fn windows(edges: &[(u64, bool)], end_ns: u64) -> Intervals {
    let closings = edges
        .iter()
        .skip(1)
        .map(|&(time_ns, _)| time_ns)
        .chain([end_ns]);
    let open = |(&(time_ns, open), until_ns): (&(u64, bool), u64)| -> Option<Range<u64>> {
        open.then_some(time_ns..until_ns)
    };
    edges.iter().zip(closings).filter_map(open).collect()
}

/// The first thread if anything is known of it, else the one that was seen first.
fn main_thread(scan: &Scan, trace: &mut Trace) -> usize {
    let first = trace.thread(ThreadId(scan.info.pid));
    let seen = (0..trace.threads.len())
        .filter_map(|index| Some((index != first, trace.threads[index].first_ns()?, index)));
    seen.min().map_or(first, |(_, _, index)| index)
}
