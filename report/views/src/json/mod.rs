//! The whole report as JSON. `null` means not measured, no list is cut, and fields are only ever added.

mod counters;
mod findings;
mod host;
mod kernel;
mod stream;

use std::io::{self, Write};

use gpuprof_analysis as analysis;
use gpuprof_model::{ClockError, Gpu, Process, Profile};
use serde_json::{Value, json};

use super::Options;
pub use stream::write_value;

pub const SCHEMA: u32 = 1;

pub fn write(profile: &Profile, options: &Options, out: &mut dyn Write) -> io::Result<()> {
    stream::write(
        &without_idle(profile, options),
        "idle",
        || idle(profile),
        out,
    )
}

pub fn value(profile: &Profile, options: &Options) -> Value {
    let mut report = without_idle(profile, options);
    report["idle"] = idle(profile).collect();
    report
}

/// A long run has a row for every stack that was ever sampled, so they are made one at a time.
fn idle(profile: &Profile) -> impl Iterator<Item = Value> {
    profile.idle.iter().map(|row| json!({ "cause": row.cause, "stack": host::stack(profile, row.stack), "idle_ns": row.idle_ns }))
}

fn without_idle(profile: &Profile, options: &Options) -> Value {
    let (callers, kernel_ranks, ranks) = (
        analysis::callers(profile),
        analysis::kernel_ranks(profile),
        analysis::ranks(profile),
    );
    let sampling = &profile.sampling;
    let sampled = |count: u64| (!sampling.samplers.is_empty()).then_some(count);
    json!({
        "schema": SCHEMA,
        "selection": { "rank": profile.selection.rank, "range": profile.selection.range },
        "start_unix_ns": profile.start_unix_ns,
        "wall_ns": profile.wall_ns,
        "clock_error_ns": match profile.clock_error {
            ClockError::OneClock => Some(0),
            ClockError::AtMostNs(ns) => Some(ns),
            ClockError::Unknown => None,
        },
        "verdict": analysis::verdict(profile),
        "notes": list(&profile.notes, |note| json!({ "code": note.code, "message": note.message })),
        "findings": findings::findings(profile, gpuprof_analysis::findings::findings(profile)),
        "processes": list(gpuprof_model::ProcessId::all(profile), |(id, own)| process(own, sampling.samplers.contains(&id))),
        "gpus": list(&profile.gpus, gpu),
        "gpu_counters": counters::of_gpus(profile),
        "sampling": {
            "periods": sampling.periods,
            "exact": sampling.serialized,
            "samples": sampled(gpuprof_terms::sum::total(profile.kernels.iter().map(|kernel| kernel.samples().count))),
            "dropped": sampled(sampling.dropped),
            "non_user": sampled(sampling.non_user),
            "lost": sampled(sampling.lost),
        },
        "kernels": list(options.kernel_ids(profile), |id| kernel::kernel(profile, &profile[id], &callers[id.index()], &kernel_ranks[id.index()])),
        "transfers": list(analysis::transfers(profile), |total| json!({
            "kind": total.kind.describe(),
            "count": total.durations.count,
            "bytes": total.bytes,
            "gpu_time_ns": total.durations.measured_ns(),
        })),
        "call_sites": host::call_sites(profile),
        "operators": list(analysis::operators(profile), |row| json!({ "name": row.name, "operations": row.work.count, "gpu_time_ns": row.work.measured_ns() })),
        "ranges": host::ranges(profile),
        "host": analysis::host_functions(profile),
        "idle": [],
        "waits": list(analysis::waiting(profile), |row| json!({ "api": *row.api, "stack": host::stack(profile, row.stack), "calls": row.calls, "host_ns": row.host_ns })),
        "ranks": ranks.totals,
        "slowest_rank": ranks.compute.map(|spread| spread.max_rank),
    })
}

fn list<T>(items: impl IntoIterator<Item = T>, row: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(row).collect()
}

fn process(process: &Process, sampler: bool) -> Value {
    json!({
        "host": process.info.host,
        "pid": process.info.pid,
        "rank": process.info.rank,
        "complete": process.complete,
        "command": process.info.command,
        "job": process.info.job,
        "start_ns": process.start_ns,
        "last_record_ns": process.end_ns,
        "recorded_ns": process.recorded.total_ns(),
        "lost_launches": process.lost_launches,
        "pc_sampler": sampler,
        "host_event": process.host_sampler.as_ref().map(|sampler| &sampler.event),
    })
}

fn gpu(gpu: &Gpu) -> Value {
    let (device, described) = (&gpu.device, gpu.device.sm_count > 0);
    json!({
        "host": gpu.host,
        "name": (!device.name.is_empty()).then_some(&device.name),
        "uuid": (device.uuid != [0; 16]).then(|| format!("{:032x}", u128::from_be_bytes(device.uuid))),
        "compute_capability": described.then(|| format!("{}.{}", device.compute_capability.0, device.compute_capability.1)),
        "sm_count": described.then_some(device.sm_count),
        "busy_ns": gpu.usage.busy_ns(),
        "kernel_ns": gpu.usage.kernel_ns,
        "copy_ns": gpu.usage.copy_ns,
        "idle_ns": gpu.usage.idle_ns,
        "untraced_ns": gpu.usage.untraced_ns,
        "observed_ns": gpu.observed.seen.total_ns(),
        "unobserved": list(analysis::unobserved(gpu), |row| json!({
            "reason": row.reason,
            "time_ns": row.time_ns,
            "stretches": list(row.longest, |span| json!({ "start_ns": span.start, "duration_ns": span.end - span.start })),
        })),
    })
}
