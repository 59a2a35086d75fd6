//! Work whose recorded start is before that of its call. The GPU's clock is only mapped onto the host's.

use crate::idle::Trace;
use gpuprof_model::EarlyStarts;

pub fn starts(trace: &Trace) -> EarlyStarts {
    let mut leads = Vec::new();
    for lane in &trace.lanes {
        trace.join(lane, |launched| {
            if launched.op.start < launched.call.start {
                let lead_ns = launched.call.start - launched.op.start;
                leads.push((launched.correlation, lead_ns));
            }
        });
    }
    EarlyStarts::new(leads)
}
