//! One process's timeline, as idle blame needs it. Ids and times are those of its file.

use std::collections::BTreeMap;
use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_record::{CallKind, DeviceId, HostSample, StackId, ThreadId};
use rustc_hash::FxHashMap;

use super::spans::Spans;

#[derive(Default)]
pub struct Trace {
    pub lanes: Vec<Lane>,
    lane_of: FxHashMap<LaneKey, usize>,
    pub threads: Vec<Thread>,
    thread_of: FxHashMap<ThreadId, usize>,
    /// What [`CallRef::site`] refers to.
    pub sites: Vec<(CallKind, Option<StackId>)>,
    /// When gpuprof held a thread.
    pub own_setup: Vec<Range<u64>>,
    /// The time in which an absence of work means that there was none.
    pub watched: Intervals,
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

/// Operations that are alike, each with its correlation id.
pub struct Lane {
    pub key: LaneKey,
    pub ops: Spans<u32>,
}

#[derive(Default)]
pub struct Thread {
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
            self.threads.push(Thread::default());
            self.threads.len() - 1
        })
    }

    pub fn lane(&mut self, key: LaneKey) -> usize {
        *self.lane_of.entry(key).or_insert_with(|| {
            self.lanes.push(Lane {
                key,
                ops: Spans::default(),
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

    /// From the start of the first kernel or copy to the end of the last.
    pub fn work_extent(&self) -> Option<Range<u64>> {
        let lanes = self
            .lanes
            .iter()
            .filter(|lane| lane.key.kind != LaneKind::Migration);
        lanes
            .flat_map(|lane| lane.ops.iter())
            .map(|(span, _)| span)
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    }
}
