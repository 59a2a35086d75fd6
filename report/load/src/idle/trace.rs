//! One process's timeline, as idle blame needs it. Ids and times are those of its file.

use std::collections::BTreeMap;
use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::{Observed, Unseen};
use gpuprof_record::{CallKind, DeviceId, HostSample, RangeId, ShapeId, SiteId, StackId, ThreadId};
use rustc_hash::FxHashMap;

use super::spans::Spans;

#[derive(Default)]
pub struct Trace {
    pub lanes: Vec<Lane>,
    lane_of: FxHashMap<LaneKey, usize>,
    pub threads: Vec<Thread>,
    thread_of: FxHashMap<ThreadId, usize>,
    /// What [`CallRef::site`] refers to.
    pub sites: Vec<SiteFacts>,
    /// What [`OpRef::slot`] refers to: the keys of the scan's work.
    pub slots: Vec<(ShapeId, Option<SiteId>)>,
    /// The operations that are in no lane, each with the time of its call.
    pub untimed: Vec<(u64, OpRef)>,
    /// When gpuprof held a thread.
    pub own_setup: Vec<Range<u64>>,
    pub watched: BTreeMap<DeviceId, Watched>,
    /// The parts of its loops, which get idle blame of their own.
    pub parts: BTreeMap<DeviceId, Vec<(Range<u64>, Part)>>,
    /// Between start-up and exit.
    pub steady: Range<u64>,
    pub start_ns: u64,
    pub has_conditional_graphs: bool,
    /// Whether both running and blocked threads were sampled. If not, a hole between samples may be either.
    pub sees_all_states: bool,
    /// The thread to ask about work whose call was not seen.
    pub main_thread: usize,
    /// Equal for the same GPU in all processes of a host.
    pub gpus: BTreeMap<DeviceId, GpuKey>,
}

#[derive(Clone, Copy)]
pub struct SiteFacts {
    pub kind: CallKind,
    pub stack: Option<StackId>,
    pub has_range: bool,
    /// A call from it that succeeds puts work on a GPU.
    pub makes_work: bool,
    /// It returns only once all streams are empty.
    pub drains: bool,
}

impl SiteFacts {
    pub fn new(site: &gpuprof_record::Site, api: &str) -> Self {
        use CallKind::*;
        Self {
            kind: site.kind,
            stack: site.stack,
            has_range: site.range.is_some(),
            // A launch that had to load its code is of the kind `Jit`.
            makes_work: matches!(site.kind, Launch | GraphLaunch | AsyncCopy | BlockingCopy)
                || site.kind == Jit && api.starts_with("cuLaunch"),
            drains: site.kind == Sync && api.starts_with("cuCtxSynchronize"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Phase(u16),
    /// The step at this position, which lies in another part too.
    Slow(usize),
    WarmUp,
    Between,
}

/// What one process lets be seen of a GPU.
pub struct Watched {
    pub observed: Observed,
    /// When it had work there that is not on the timeline.
    pub hidden: Vec<Unseen>,
}

/// An operation with the call that caused it.
pub struct Launched {
    pub op: Range<u64>,
    pub call: Range<u64>,
    pub correlation: u32,
    /// Positions in [`Trace::threads`] and [`Thread::calls`].
    pub thread: usize,
    pub position: usize,
}

/// A GPU that was not described is known only by its number.
pub type GpuKey = Result<[u8; 16], DeviceId>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LaneKey {
    pub device: DeviceId,
    /// A position in [`Trace::threads`].
    pub thread: Option<usize>,
    pub kind: LaneKind,
    pub in_graph: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LaneKind {
    Kernel,
    Copy,
    Migration,
}

#[derive(Clone, Copy)]
pub struct OpRef {
    pub correlation: u32,
    /// A position in [`Trace::slots`].
    pub slot: u32,
}

/// Operations that are alike.
pub struct Lane {
    pub key: LaneKey,
    pub ops: Spans<OpRef>,
    /// When the last of them ended.
    pub end_ns: u64,
}

#[derive(Default)]
pub struct Thread {
    pub id: ThreadId,
    /// The NVTX ranges that it began, in no order.
    pub ranges: Spans<RangeId>,
    pub calls: Spans<CallRef>,
    pub samples: Vec<HostSample>,
}

#[derive(Clone, Copy)]
pub struct CallRef {
    pub correlation: u32,
    pub site: u32,
}

impl Thread {
    /// Its first sign of life.
    pub fn first_ns(&self) -> Option<u64> {
        let call = self.calls.get(0).map(|(span, _)| span.start);
        let sample = self
            .samples
            .first()
            .map(|sample| sample.time_ns.saturating_sub(sample.weight_ns));
        call.into_iter().chain(sample).min()
    }
}

impl Trace {
    pub fn thread(&mut self, id: ThreadId) -> usize {
        *self.thread_of.entry(id).or_insert_with(|| {
            self.threads.push(Thread {
                id,
                ..Thread::default()
            });
            self.threads.len() - 1
        })
    }

    pub fn lane(&mut self, key: LaneKey) -> usize {
        *self.lane_of.entry(key).or_insert_with(|| {
            self.lanes.push(Lane {
                key,
                ops: Spans::default(),
                end_ns: 0,
            });
            self.lanes.len() - 1
        })
    }

    pub fn sort(&mut self) {
        let Self { lanes, threads, .. } = self;
        rayon::join(
            || lanes.iter_mut().for_each(|lane| lane.ops.sort()),
            || {
                for thread in threads {
                    thread.calls.sort();
                    thread.samples.sort_unstable_by_key(|sample| sample.time_ns);
                }
            },
        );
    }

    pub fn first_kernel_ns(&self) -> Option<u64> {
        let lanes = self
            .lanes
            .iter()
            .filter(|lane| lane.key.kind == LaneKind::Kernel);
        lanes
            .filter_map(|lane| Some(lane.ops.get(0)?.0.start))
            .min()
    }

    /// Those of kernels and copies.
    pub fn work_lanes(&self) -> impl Iterator<Item = &Lane> {
        (self.lanes.iter()).filter(|lane| lane.key.kind != LaneKind::Migration)
    }

    /// From the start of the first kernel or copy to the end of the last.
    pub fn work_extent(&self) -> Option<Range<u64>> {
        self.work_lanes()
            .filter_map(|lane| Some(lane.ops.get(0)?.0.start..lane.end_ns))
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }

    pub fn busy(&self, on: impl Fn(DeviceId) -> bool) -> Intervals {
        let lanes = self.work_lanes().filter(|lane| on(lane.key.device));
        (lanes.flat_map(|lane| lane.ops.iter()))
            .map(|(span, _)| span)
            .collect()
    }

    /// Visits the lane's operations whose calls are on the timeline.
    #[inline]
    pub fn join(&self, lane: &Lane, mut visit: impl FnMut(Launched)) {
        let Some(thread) = lane.key.thread else {
            return;
        };
        let (calls, mut hint) = (&self.threads[thread].calls, 0);
        for (op, OpRef { correlation, .. }) in lane.ops.iter() {
            let found = calls.find(hint, correlation, |call| call.correlation);
            if let Some((position, (call, _))) = found.and_then(|at| Some((at, calls.get(at)?))) {
                hint = position;
                visit(Launched {
                    op,
                    call,
                    correlation,
                    thread,
                    position,
                });
            }
        }
    }
}
