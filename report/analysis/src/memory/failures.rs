//! The allocations that the driver refused.

use gpuprof_model::{MemorySpace, Process};
use gpuprof_report_types::FailedAllocation;

use super::rows::{Holder, kind_name, label};
use crate::context::Context;

const OUT_OF_MEMORY: u32 = 2;

pub fn row(
    cx: &Context,
    process: &Process,
    space: &MemorySpace,
    holder: &Holder,
) -> Option<FailedAllocation> {
    let (held, failure) = (holder.held, holder.held.balance.last_failure?);
    let frames = held.stack.map_or(&[][..], |id| &cx.profile[id].frames);
    let frames = frames.iter().rev().map(|&frame| cx.labels.frame(frame));
    Some(FailedAllocation {
        bytes: failure.bytes,
        stack: cx.stack(held.stack.filter(|_| cx.request.needs.details)),
        label: label(cx, held.stack),
        kind: kind_name(held.kind),
        owner: holder.owner.map(|owner| owner.name),
        error: match failure.status {
            1 => "CUDA_ERROR_INVALID_VALUE".into(),
            OUT_OF_MEMORY => "CUDA_ERROR_OUT_OF_MEMORY".into(),
            201 => "CUDA_ERROR_INVALID_CONTEXT".into(),
            712 => "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED".into(),
            800 => "CUDA_ERROR_NOT_PERMITTED".into(),
            801 => "CUDA_ERROR_NOT_SUPPORTED".into(),
            900 => "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED".into(),
            other => format!("CUDA error {other}"),
        },
        out_of_memory: failure.status == OUT_OF_MEMORY,
        process: process.label(),
        place: space.label(),
        time_ns: failure.time_ns,
        held_bytes: failure.held_bytes,
        count: held.balance.failures,
        frames: (frames.filter(|frame| !frame.system))
            .map(|frame| frame.label.clone())
            .collect(),
    })
}
