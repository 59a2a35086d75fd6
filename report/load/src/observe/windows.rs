//! What capture windows let one see of a GPU.
//!
//! Work belongs to the window in which it was launched. So a window may open on a GPU that is busy
//! with work of which there is no record, and its own work may run long after it has closed.

use std::ops::Range;

use gpuprof_record::{CallKind, DeviceId, Frame, HostSample};

use crate::idle::Trace;
use crate::scan::Scan;
use gpuprof_model::intervals::Intervals;
use gpuprof_model::{Blind, Observed};

/// Work that was queued leaves no longer gap.
const QUEUED_GAP_NS: u64 = 50_000;

/// Work that waits this long for a GPU that shows no other is queued behind some.
const STALL_NS: u64 = 1_000_000;

pub fn open(edges: &[(u64, bool)], end_ns: u64) -> Intervals {
    let closings = edges.iter().skip(1).map(|&(ns, _)| ns).chain([end_ns]);
    let open = |(&(time_ns, open), until_ns): (&(u64, bool), u64)| -> Option<Range<u64>> {
        open.then_some(time_ns..until_ns)
    };
    edges.iter().zip(closings).filter_map(open).collect()
}

pub fn hide(
    observed: &mut Observed,
    windows: &Intervals,
    scan: &Scan,
    trace: &Trace,
    device: DeviceId,
) {
    let busy = trace.busy(|own| own == device);
    let signs = Signs::gather(scan, trace, windows, device, &busy);
    let (mut earlier, mut doubted) = (Vec::new(), Vec::new());
    for (window, &first_op_ns) in windows.iter().zip(&signs.first_op_ns) {
        let starts_cuda = scan.cuda_started_ns.is_some_and(|ns| window.start <= ns);
        match signs.opening(window, first_op_ns) {
            _ if starts_cuda => {}
            (opening, true) => earlier.push(opening),
            (opening, false) => doubted.push(opening),
        }
    }
    let own_setup = trace.own_setup.iter().cloned().collect();
    observed.hide(
        &Intervals::from_iter(earlier).without(&busy),
        Blind::EarlierWork,
    );
    let doubted = Intervals::from_iter(doubted).intersection(windows);
    observed.hide(
        &doubted.without(&busy).without(&own_setup),
        Blind::WindowOpening,
    );
    let queue = busy.bridged(QUEUED_GAP_NS);
    let outside = observed.seen.without(windows).without(&queue);
    observed.hide(&outside, Blind::OutsideWindow);
}

/// What tells whether a GPU still had work from before a window.
struct Signs {
    /// By window: when the first work that was launched in it began.
    first_op_ns: Vec<Option<u64>>,
    /// When syncs returned, rising; and those that wait for all streams.
    waits_ns: Vec<u64>,
    drains_ns: Vec<u64>,
    /// With no recorded work running: submitted work had not begun, or a sync had not returned.
    queued: Intervals,
    syncing: Intervals,
    /// A thread was in a blocking copy, or was sampled in the driver outside any recorded call.
    held: Intervals,
}

impl Signs {
    fn gather(
        scan: &Scan,
        trace: &Trace,
        windows: &Intervals,
        device: DeviceId,
        busy: &Intervals,
    ) -> Self {
        let (mut first_op_ns, mut queued) = (vec![None::<u64>; windows.iter().count()], Vec::new());
        let mut ran = |called_ns, start_ns: u64| {
            if let Some(window) = windows.last_begun(called_ns) {
                let first = &mut first_op_ns[window];
                *first = Some(first.map_or(start_ns, |ns| ns.min(start_ns)));
            }
        };
        for lane in trace.work_lanes().filter(|lane| lane.key.device == device) {
            // With no call, work is kept only if it began in a window.
            if lane.key.thread.is_none() {
                lane.ops.iter().for_each(|(op, _)| ran(op.start, op.start));
            }
            trace.join(lane, |launched| {
                ran(launched.call.end, launched.op.start);
                if launched.op.start.saturating_sub(launched.call.end) >= STALL_NS {
                    queued.push(launched.call.end..launched.op.start);
                }
            });
        }
        let (mut waits_ns, mut drains_ns) = (Vec::new(), Vec::new());
        let (mut syncing, mut held) = (Vec::new(), in_driver(scan, trace));
        for (call, made) in trace.threads.iter().flat_map(|thread| thread.calls.iter()) {
            let site = &trace.sites[made.site as usize];
            drains_ns.extend(site.drains.then_some(call.end));
            match site.kind {
                CallKind::Sync => {
                    waits_ns.push(call.end);
                    syncing.push(call);
                }
                CallKind::BlockingCopy => held.push(call),
                _ => {}
            }
        }
        waits_ns.sort_unstable();
        drains_ns.sort_unstable();
        Self {
            first_op_ns,
            waits_ns,
            drains_ns,
            queued: Intervals::from_iter(queued).without(busy),
            syncing: Intervals::from_iter(syncing).without(&trace.busy(|_| true)),
            held: held.into_iter().collect(),
        }
    }

    /// The start of a window in which earlier work may have run, and whether some surely did.
    fn opening(&self, window: Range<u64>, first_op_ns: Option<u64>) -> (Range<u64>, bool) {
        let next = |times_ns: &[u64]| {
            let first = times_ns.partition_point(|&ns| ns < window.start);
            times_ns.get(first).copied()
        };
        let waited_ns = next(&self.waits_ns).unwrap_or(u64::MAX);
        let end_ns = first_op_ns.unwrap_or(window.end).min(waited_ns);

        // Another stream can be behind earlier work for longer. A stall counts only if it is long
        // beside the time before it, for a busy host is now and then late to see a sync end.
        let until_ns = next(&self.drains_ns).unwrap_or(u64::MAX);
        let stall_end_ns = |stalls: &Intervals, times: u64| {
            let stalls = stalls.within(window.start..until_ns);
            let is_long = |stall: &Range<u64>| {
                stall.end - stall.start >= STALL_NS.max((stall.start - window.start) / times)
            };
            let own = stalls.take_while(|stall| stall.start < window.end.max(end_ns));
            own.filter(is_long).map(|stall| stall.end).last()
        };
        let stalled_ns = stall_end_ns(&self.queued, 10).max(stall_end_ns(&self.syncing, 1));
        let opening = window.start..end_ns.max(stalled_ns.unwrap_or(0)).max(window.start);
        let held_ns = self.held.total_within_ns(opening.clone());
        let was_held = held_ns >= STALL_NS.max((opening.end - opening.start) / 2);
        (opening, stalled_ns.is_some() || was_held)
    }
}

/// A wait that began before the window is not recorded as a call, but the host's samples show it.
/// The driver's own threads, which always wait in it, make no calls.
fn in_driver(scan: &Scan, trace: &Trace) -> Vec<Range<u64>> {
    let tables = &scan.tables;
    let is_driver = |frame: &Frame| {
        matches!(frame, Frame::Native { image, .. }
            if tables.images.get(image).is_some_and(|image| image.path.contains("libcuda.so")))
    };
    let is_inside = |sample: &&HostSample| {
        (tables.stacks.get(&sample.stack)).is_some_and(|stack| stack.frames.iter().any(is_driver))
    };
    let mut spans = Vec::new();
    for thread in trace
        .threads
        .iter()
        .filter(|thread| !thread.calls.is_empty())
    {
        let sampled: Intervals = (thread.samples.iter().filter(is_inside))
            .map(|sample| sample.time_ns.saturating_sub(sample.weight_ns)..sample.time_ns)
            .collect();
        let calls = thread.calls.iter().map(|(call, _)| call).collect();
        spans.extend(sampled.without(&calls).iter());
    }
    spans
}
