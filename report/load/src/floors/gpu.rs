//! One step, as the GPU spent it.

use std::ops::Range;

use super::walker::Op;
use crate::idle::Trace;

pub struct GpuTime {
    /// Overlapping work counts once.
    pub busy_ns: u64,
    /// With the gaps that no host could have closed: the next work was waiting when they began.
    pub floor_ns: u64,
}

/// `ops` also has the work that starts just as the step ends.
pub fn of_step(trace: &Trace, step: Range<u64>, ops: &[Op]) -> GpuTime {
    let (mut busy_ns, mut queued_ns) = (0, 0);
    let (mut until_ns, mut previous) = (step.start, None::<&Op>);
    for op in ops {
        if op.span.start > until_ns {
            let same_graph = previous.is_some_and(|previous| {
                op.thread.is_some() && previous.correlation == op.correlation
            });
            if same_graph || op.call(trace).is_some_and(|call| call.end <= until_ns) {
                queued_ns += op.span.start.min(step.end).saturating_sub(until_ns);
            }
        }
        busy_ns += (op.span.end.min(step.end)).saturating_sub(op.span.start.max(until_ns));
        if op.span.end >= until_ns {
            (until_ns, previous) = (op.span.end, Some(op));
        }
    }
    GpuTime {
        busy_ns,
        floor_ns: busy_ns + queued_ns,
    }
}
