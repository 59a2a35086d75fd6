//! One process's kernels on one GPU, in the order in which they were launched.

use std::ops::Range;

use gpuprof_record::DeviceId;

use crate::idle::{Lane, LaneKind, OpRef, Trace};

/// A launch is a kernel, or all the kernels of a graph's launch. Both are counted from 0.
pub struct Launches<'a> {
    trace: &'a Trace,
    /// Each with the number of kernels in the lanes before it.
    lanes: Vec<(usize, &'a Lane)>,
    kernels: usize,
    /// Positions in the lanes, laid end to end. `None` where they are in order as they are.
    order: Option<Vec<u32>>,
    /// Each launch's first kernel. `None` with no graphs.
    firsts: Option<Vec<u32>>,
}

pub struct Kernel<'a> {
    pub span: Range<u64>,
    pub made: OpRef,
    pub lane: &'a Lane,
}

impl<'a> Launches<'a> {
    pub fn of(trace: &'a Trace, device: DeviceId) -> Self {
        let mut all = Self {
            trace,
            lanes: Vec::new(),
            kernels: 0,
            order: None,
            firsts: None,
        };
        let is_own = |lane: &&Lane| lane.key.device == device && lane.key.kind == LaneKind::Kernel;
        for lane in trace.lanes.iter().filter(is_own) {
            all.lanes.push((all.kernels, lane));
            all.kernels += lane.ops.len();
        }
        all.put_in_order();
        if all.lanes.iter().any(|(_, lane)| lane.key.in_graph) {
            let graph = |at| Some(all.kernel(at)).filter(|kernel| kernel.lane.key.in_graph);
            let launch = |at| graph(at).map(|kernel| kernel.made.correlation);
            let begins =
                |&at: &usize| at == 0 || launch(at).is_none() || launch(at) != launch(at - 1);
            let firsts = (0..all.kernels)
                .filter(begins)
                .map(|at| at as u32)
                .collect();
            all.firsts = Some(firsts);
        }
        all
    }

    /// Kernels that were launched before the recording began are the end of something unknown, and are left out.
    fn put_in_order(&mut self) {
        let correlation = |at: u32| self.kernel(at as usize).made.correlation;
        let called = self
            .lanes
            .iter()
            .filter(|(_, lane)| lane.key.thread.is_some());
        let all = 0..self.kernels as u32;
        if called.clone().count() == self.lanes.len() && all.clone().is_sorted_by_key(correlation) {
            return;
        }
        let made = called.flat_map(|(_, lane)| lane.ops.iter());
        let first = made.map(|(_, made)| made.correlation).min().unwrap_or(0);
        let mut order: Vec<u32> = all.filter(|&at| correlation(at) >= first).collect();
        order.sort_by_key(|&at| correlation(at));
        (self.kernels, self.order) = (order.len(), Some(order));
    }

    pub fn len(&self) -> usize {
        self.firsts.as_ref().map_or(self.kernels, Vec::len)
    }

    #[inline(always)]
    fn kernel(&self, at: usize) -> Kernel<'a> {
        let at = self.order.as_ref().map_or(at, |order| order[at] as usize);
        let (before, lane) =
            self.lanes[self.lanes.partition_point(|&(before, _)| before <= at) - 1];
        let (span, made) =
            (lane.ops.get(at - before)).expect("a lane has the kernels that were counted");
        Kernel { span, made, lane }
    }

    #[inline]
    fn first_kernel(&self, launch: usize) -> usize {
        match &self.firsts {
            Some(firsts) => firsts.get(launch).map_or(self.kernels, |&at| at as usize),
            None => launch,
        }
    }

    #[inline]
    pub fn first(&self, launch: usize) -> Kernel<'a> {
        self.kernel(self.first_kernel(launch))
    }

    #[inline]
    pub fn kernels(&self, launches: Range<usize>) -> impl ExactSizeIterator<Item = Kernel<'a>> {
        (self.first_kernel(launches.start)..self.first_kernel(launches.end))
            .map(|at| self.kernel(at))
    }

    /// Asking for launches in their order is quickest.
    pub fn calls(&self) -> Calls<'_> {
        Calls {
            launches: self,
            hints: vec![(0, 0); self.trace.threads.len()],
        }
    }
}

pub struct Calls<'a> {
    launches: &'a Launches<'a>,
    /// By thread: the launch that was last asked for, and where its call was found.
    hints: Vec<(usize, usize)>,
}

impl Calls<'_> {
    /// `None` where the call was not seen.
    #[inline]
    pub fn of(&mut self, launch: usize) -> Option<Range<u64>> {
        let Kernel { made, lane, .. } = self.launches.first(launch);
        let thread = lane.key.thread?;
        let (calls, (last, hint)) = (
            &self.launches.trace.threads[thread].calls,
            &mut self.hints[thread],
        );
        // Each launch between them had a call, though perhaps on another thread.
        let guess = *hint + launch.saturating_sub(*last + 1);
        *last = launch;
        *hint = calls.find(guess, made.correlation, |call| call.correlation)?;
        Some(calls.get(*hint)?.0)
    }
}
