//! What a process's calls cost when nothing holds them up.

use gpuprof_record::{CallKind, Frame, StackId};
use rustc_hash::FxHashSet;

use crate::idle::Trace;
use crate::scan::Scan;

/// The first calls of a run meet an empty queue.
const FIRST_CALLS: usize = 1_000;
/// The driver queues about a thousand launches, and fewer if they are large.
const FULL_QUEUE: usize = 500;
/// No single launch or queued copy needs longer, if even the first were held up.
const MOST_NS: u64 = 20_000;

#[derive(Clone, Copy)]
pub enum Cost {
    /// All of it is the host's own work.
    Own,
    /// It does nothing but wait for the GPU.
    Syncs,
    /// It returns when the GPU is done, and has work of its own.
    Waits,
    /// It waits if all work has ended when it returns, as `cudaFree` does.
    Drains,
    /// It may be held up, by a full queue or by its own work.
    Queues { usual_ns: u64, full_at: usize },
}

pub struct Costs {
    /// By position in [`Trace::sites`].
    pub sites: Vec<Cost>,
    /// The stacks of threads that ask the driver whether the GPU is done. Those calls are not recorded.
    pub polling: FxHashSet<StackId>,
    /// A program waits for its results at least once. With no such call on record, they were left out.
    pub has_waits: bool,
}

impl Costs {
    pub fn of(scan: &Scan, trace: &Trace) -> Self {
        let queues = |kind, most_ns, full_at| Cost::Queues {
            usual_ns: usual_ns(trace, kind, most_ns),
            full_at,
        };
        let launch = queues(CallKind::Launch, MOST_NS, FULL_QUEUE);
        let graph = queues(CallKind::GraphLaunch, u64::MAX, 1);
        // A copy of pageable memory waits for its stream, however little is queued.
        let copy = queues(CallKind::AsyncCopy, MOST_NS, 0);
        let mut sites = vec![Cost::Own; trace.sites.len()];
        for total in scan.sites.values() {
            sites[total.index as usize] = match total.site.kind {
                CallKind::Sync => Cost::Syncs,
                CallKind::BlockingCopy => Cost::Waits,
                CallKind::Launch => launch,
                CallKind::GraphLaunch => graph,
                CallKind::AsyncCopy => copy,
                CallKind::Allocation if frees(&scan.tables.name(total.site.api)) => Cost::Drains,
                _ => Cost::Own,
            };
        }
        let tables = &scan.tables;
        let is_driver = |frame: &Frame| {
            matches!(frame, Frame::Native { image, .. }
                if tables.images.get(image).is_some_and(|image| image.path.contains("libcuda.so")))
        };
        let stacks = tables.stacks.values();
        let polling = stacks.filter(|stack| stack.frames.iter().any(is_driver));
        Self {
            has_waits: (sites.iter()).any(|cost| matches!(cost, Cost::Syncs | Cost::Waits)),
            sites,
            polling: polling.map(|stack| stack.id).collect(),
        }
    }
}

fn frees(api: &str) -> bool {
    api.contains("Free") && !api.contains("Async")
}

/// The lower quartile of each thread's first calls of a kind, without those that took over `most_ns`.
fn usual_ns(trace: &Trace, kind: CallKind, most_ns: u64) -> u64 {
    let mut times_ns = Vec::new();
    if trace.sites.iter().any(|site| site.kind == kind) {
        for thread in &trace.threads {
            let own = (thread.calls.iter())
                .filter(|(_, made)| trace.sites[made.site as usize].kind == kind);
            times_ns.extend(own.take(FIRST_CALLS).map(|(call, _)| call.end - call.start));
        }
    }
    times_ns.retain(|&ns| ns <= most_ns);
    times_ns.sort_unstable();
    times_ns.get(times_ns.len() / 4).copied().unwrap_or(most_ns)
}
