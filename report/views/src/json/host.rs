//! Stacks, call sites and ranges in JSON.

use gpuprof_analysis as analysis;
use gpuprof_model::{Frame, FrameKind, Profile, StackId};
use serde_json::{Value, json};

use super::list;

fn frame(frame: &Frame) -> Value {
    let kind = match frame.kind {
        FrameKind::Native | FrameKind::Unnamed => "native",
        FrameKind::Inlined => "inlined",
        FrameKind::Python => "python",
    };
    json!({ "function": *frame.function, "file": frame.file.as_deref(), "line": frame.line, "kind": kind })
}

/// Outermost first. Only a borrowed frame has `borrowed`.
pub fn stack(profile: &Profile, stack: Option<StackId>) -> Value {
    let borrowed = stack.map_or(0, |stack| profile[stack].borrowed);
    list(profile.frames_of(stack).enumerate(), |(depth, own)| {
        let mut value = frame(own);
        if depth < borrowed {
            value["borrowed"] = true.into();
        }
        value
    })
}

pub fn call_sites(profile: &Profile) -> Value {
    list(analysis::by_call_site(profile), |site| {
        json!({
            "frame": site.frame.map(|id| frame(&profile[id])),
            "borrowed": site.borrowed,
            "gpu_time_ns": site.all.measured_ns(),
            "transfers": site.transfers.count,
            "kernels": list(&site.kernels, |(id, launches)| json!({ "id": profile[*id].id, "launches": launches.count, "gpu_time_ns": launches.measured_ns() })),
            "hot_lines_estimated": site.estimated,
            "hot_lines": list(&site.hot_lines, |&(id, line, ns)| {
                let place = &profile[id].lines[line].place;
                json!({ "kernel": profile[id].id, "file": *place.file, "line": place.line, "gpu_time_ns": ns })
            }),
        })
    })
}

/// A range's figures include those of the ranges after it that are deeper.
pub fn ranges(profile: &Profile) -> Value {
    list(analysis::ranges(profile), |row| {
        json!({
            "name": *row.name,
            "names": row.names,
            "domain": row.domain.as_deref(),
            "parent": row.parent.as_deref(),
            "depth": row.depth,
            "count": row.spans,
            "host_ns": (row.spans > 0).then_some(row.host_ns),
            "partial": row.partial,
            "other_threads_ns": row.from_other_threads.total_ns,
            "launches": row.kernels.count,
            "gpu_time_ns": row.gpu_time_ns(),
        })
    })
}
