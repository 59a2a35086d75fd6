//! When work may have run whose call is on the timeline while it is not.
//!
//! Its stream is not known. It is taken to have run in the order of its thread's launches.

use std::collections::BTreeMap;
use std::ops::Range;

use gpuprof_record::DeviceId;

use crate::idle::Trace;
use gpuprof_model::intervals::Intervals;

#[derive(Default)]
pub struct Missing {
    /// For the GPUs that the calling thread uses.
    pub ran: BTreeMap<DeviceId, Intervals>,
    /// The first call from which on no work of its thread is on the timeline.
    pub silent_from_ns: Option<u64>,
}

pub fn work(trace: &Trace) -> Missing {
    let mut starts: Vec<Vec<Option<u64>>> = (trace.threads.iter())
        .map(|thread| vec![None; thread.calls.len()])
        .collect();
    for lane in &trace.lanes {
        trace.join(lane, |launched| {
            starts[launched.thread][launched.position].get_or_insert(launched.op.start);
        });
    }
    let (mut ran, mut silent_from_ns) = (BTreeMap::<_, Vec<Range<u64>>>::new(), Vec::new());
    for (thread, starts) in starts.iter().enumerate() {
        let (spans, silent_ns) = of_thread(trace, thread, starts);
        silent_from_ns.extend(silent_ns);
        let own = || (trace.lanes.iter()).filter(|lane| lane.key.thread == Some(thread));
        for &device in trace.gpus.keys() {
            if own().next().is_none() || own().any(|lane| lane.key.device == device) {
                ran.entry(device).or_default().extend(spans.iter().cloned());
            }
        }
    }
    Missing {
        ran: (ran.into_iter())
            .map(|(device, spans)| (device, spans.into_iter().collect()))
            .collect(),
        silent_from_ns: silent_from_ns.into_iter().min(),
    }
}

/// `starts` has, for each call, when its work began.
fn of_thread(
    trace: &Trace,
    thread: usize,
    starts: &[Option<u64>],
) -> (Vec<Range<u64>>, Option<u64>) {
    let (mut spans, mut previous_ns) = (Vec::new(), 0);
    let (mut pending_since_ns, mut silent_from_ns) = (None::<u64>, None);
    for ((call, made), &start) in trace.threads[thread].calls.iter().zip(starts) {
        let site = &trace.sites[made.site as usize];
        let over_by_ns = start.or(site.drains.then_some(call.end));
        if let Some(end_ns) = over_by_ns
            && let Some(called_ns) = pending_since_ns.take()
        {
            // Where the work before it began later than the work after it, they share no stream.
            let queued_until_ns = if previous_ns < end_ns { previous_ns } else { 0 };
            spans.push(called_ns.max(queued_until_ns)..end_ns);
        }
        match start {
            Some(start_ns) => (previous_ns, silent_from_ns) = (start_ns, None),
            None if site.makes_work => {
                pending_since_ns.get_or_insert(call.start);
                silent_from_ns.get_or_insert(call.start);
            }
            None => {}
        }
    }
    spans.extend(pending_since_ns.map(|called_ns| called_ns.max(previous_ns)..u64::MAX));
    (spans, silent_from_ns)
}
