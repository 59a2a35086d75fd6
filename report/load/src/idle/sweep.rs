//! Walks one GPU's work in time order, over all the processes that share it, and finds the gaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::{Activity, Blind, Observed};
use gpuprof_terms::order::Order;

use super::cells::Ledgers;
use super::charge::{Charger, Edge};
use super::culprit::GpuBlame;
use super::trace::{GpuKey, Lane, LaneKind, OpRef, Trace};

const BUCKETS: u64 = 500;

pub fn sweep(traces: &[Trace], gpu: GpuKey) -> GpuBlame {
    let lanes = traces.iter().enumerate().flat_map(|(process, trace)| {
        let on_gpu = move |lane: &&Lane| trace.gpus.get(&lane.key.device) == Some(&gpu);
        trace
            .lanes
            .iter()
            .filter(on_gpu)
            .map(move |lane| (process, lane))
    });
    let (migrations, lanes): (Vec<_>, Vec<_>) =
        lanes.partition(|(_, lane)| lane.key.kind == LaneKind::Migration);
    let migrations = migrations
        .iter()
        .flat_map(|(_, lane)| lane.ops.iter())
        .map(|(span, _)| span)
        .collect();
    let mut users: Vec<_> = lanes
        .iter()
        .map(|(process, lane)| (*process, lane.key.device))
        .collect();
    users.order();
    users.dedup();
    let views = || {
        users
            .iter()
            .map(|(process, device)| &traces[*process].watched[device])
    };
    let mut observed = Observed::shared(
        &views().map(|view| &view.observed).collect::<Vec<_>>(),
        &views().flat_map(|view| &view.hidden).collect::<Vec<_>>(),
    );
    let watched = &observed.seen;
    let extent = watched.extent().unwrap_or(0..0);

    let mut activity = Activity {
        start_ns: extent.start,
        bucket_ns: (extent.end - extent.start).div_ceil(BUCKETS).max(1),
        busy_ns: vec![0; BUCKETS as usize],
    };
    let mut charger = Charger::new(traces, &migrations, Ledgers::new(traces, gpu));
    let (mut busy_until, mut kernel_until) = (extent.start, extent.start);
    let (mut busy_ns, mut kernel_ns, mut kernel_sum_ns, mut previous) = (0, 0, 0, None);
    in_order(&lanes, |span, edge| {
        for gap in watched.within(busy_until..span.start) {
            charger.gap(gap, previous, Some(edge));
        }
        for part in watched.within(busy_until.max(span.start)..span.end) {
            busy_ns += part.end - part.start;
            charger
                .ledger
                .busy(part.clone(), |usage| &mut usage.copy_ns);
            spread(&mut activity, part);
        }
        if edge.lane.kind == LaneKind::Kernel {
            for part in watched.within(span.clone()) {
                gpuprof_terms::sum::add(&mut kernel_sum_ns, part.end - part.start);
                kernel_ns += part.end.saturating_sub(part.start.max(kernel_until));
                let alone = part.start.max(kernel_until)..part.end;
                charger.ledger.busy(alone, |usage| &mut usage.kernel_ns);
                charger.ledger.busy(part, |usage| &mut usage.kernel_sum_ns);
            }
            kernel_until = kernel_until.max(span.end);
        }
        if span.end >= busy_until || previous.is_none() {
            (busy_until, previous) = (busy_until.max(span.end), Some(edge));
        }
    });
    for gap in watched.within(busy_until..extent.end) {
        charger.gap(gap, previous, None);
    }
    if previous.is_none() {
        // Its work is all summed or untimed, so no gap has an end.
        let why = match observed.unseen_ns(Blind::Capped) {
            0 => Blind::LostRecords,
            _ => Blind::Capped,
        };
        observed.hide(&extent.into(), why);
    }
    let untraced: Intervals = charger.untraced.drain(..).collect();
    observed.hide(&untraced, Blind::Untraced);
    let (whole, cells) = charger.ledger.finish();
    let (mut usage, rows, longest_gaps) = whole.finish();
    (usage.kernel_ns, usage.copy_ns) = (kernel_ns, busy_ns - kernel_ns);
    (usage.kernel_sum_ns, usage.untraced_ns) = (kernel_sum_ns, untraced.total_ns());
    GpuBlame {
        gpu,
        observed,
        usage,
        activity,
        rows,
        longest_gaps,
        cells,
    }
}

/// Merges the lanes by start time.
fn in_order<'a>(lanes: &[(usize, &'a Lane)], mut visit: impl FnMut(Range<u64>, Edge<'a>)) {
    let head = |lane: usize, index: usize| {
        Some(Reverse((
            lanes[lane].1.ops.get(index)?.0.start,
            lane,
            index,
        )))
    };
    let mut heads: BinaryHeap<_> = (0..lanes.len()).filter_map(|lane| head(lane, 0)).collect();
    while let Some(mut first) = heads.peek_mut() {
        let Reverse((_, number, index)) = *first;
        let (process, lane) = lanes[number];
        if let Some((span, OpRef { correlation, .. })) = lane.ops.get(index) {
            visit(
                span,
                Edge {
                    process,
                    lane: &lane.key,
                    correlation,
                },
            );
        }
        match head(number, index + 1) {
            Some(next) => *first = next,
            None => drop(PeekMut::pop(first)),
        }
    }
}

fn spread(activity: &mut Activity, mut busy: Range<u64>) {
    while !busy.is_empty() {
        let since_start = busy.start - activity.start_ns;
        let length =
            (activity.bucket_ns - since_start % activity.bucket_ns).min(busy.end - busy.start);
        activity.busy_ns[(since_start / activity.bucket_ns) as usize] += length;
        busy.start += length;
    }
}
