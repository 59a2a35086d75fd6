//! The GPU work in one stretch of time after another.

use std::ops::Range;

use crate::idle::{Lane, Trace};

pub struct Op {
    pub span: Range<u64>,
    pub correlation: u32,
    /// A position in [`Trace::threads`].
    pub thread: Option<usize>,
}

pub struct Walker<'a> {
    /// Each with the position of its next operation.
    lanes: Vec<(&'a Lane, usize)>,
    /// Of the work that has been passed, that which ends last.
    last: Option<(&'a Lane, usize)>,
    busy_until_ns: u64,
}

impl<'a> Walker<'a> {
    pub fn new(lanes: impl Iterator<Item = &'a Lane>) -> Self {
        Self {
            lanes: lanes.map(|lane| (lane, 0)).collect(),
            last: None,
            busy_until_ns: 0,
        }
    }

    /// By start: the earlier work that ends last, and all that starts in `span`. Spans must rise.
    pub fn take(&mut self, span: &Range<u64>) -> Vec<Op> {
        let mut ops = Vec::new();
        for (lane, next) in &mut self.lanes {
            while let Some((op, _)) = lane.ops.get(*next).filter(|(op, _)| op.start < span.start) {
                if op.end >= self.busy_until_ns {
                    (self.busy_until_ns, self.last) = (op.end, Some((*lane, *next)));
                }
                *next += 1;
            }
            let later = (*next..).map_while(|at| Op::at(lane, at));
            ops.extend(later.take_while(|op| op.span.start < span.end));
        }
        ops.extend(self.last.and_then(|(lane, at)| Op::at(lane, at)));
        ops.sort_unstable_by_key(|op| op.span.start);
        ops
    }
}

impl Op {
    fn at(lane: &Lane, position: usize) -> Option<Self> {
        let (span, made) = lane.ops.get(position)?;
        Some(Self {
            span,
            correlation: made.correlation,
            thread: lane.key.thread,
        })
    }

    /// The call that launched it.
    pub fn call(&self, trace: &Trace) -> Option<Range<u64>> {
        let calls = &trace.threads[self.thread?].calls;
        let hint = calls.first_from(self.span.start).saturating_sub(4);
        let position = calls.find(hint, self.correlation, |call| call.correlation)?;
        Some(calls.get(position)?.0)
    }
}
