//! The run as a whole.

use gpuprof_analysis as analysis;
use gpuprof_model::{Gpu, GpuId, IdleCause, Profile, StackId};
use gpuprof_report_types::Report;
use serde_json::{Value, json};

use super::list;
use super::shell::Heading;

/// The overview's tables stop here; the flame graphs have everything.
const MOST_ROWS: usize = 200;

pub fn heading(report: &Report) -> Heading {
    Heading {
        title: report.summary.command.clone().unwrap_or("gpuprof".into()),
        detail: report.summary.about.clone(),
    }
}

fn summary(report: &Report) -> Value {
    let verdict = report
        .verdict
        .iter()
        .map(|verdict| (format!("{}.", verdict.headline), &verdict.figures));
    let rest = [
        ("Captured:".into(), &report.summary.captured),
        ("Time:".into(), &report.summary.time),
    ];
    list(
        verdict.chain(rest),
        |(lead, text)| json!({ "lead": lead, "text": text }),
    )
}

pub fn value(profile: &Profile, report: &Report) -> Value {
    let (ranks, position) = (analysis::ranks(profile), |stack: Option<StackId>| {
        stack.map(|stack| stack.0)
    });
    json!({
        "summary": summary(report),
        "verdict": analysis::verdict(profile),
        "notes": list(&profile.notes, |note| json!({ "code": note.code, "message": note.message })),
        "wall_ns": profile.wall_ns,
        "host_event": host_event(profile),
        "stall_words": stall_words(),
        "gpus": list(profile.gpus.iter().enumerate(), |(position, own)| gpu(profile, position, own)),
        "idle": list(&profile.idle, |row| json!({ "cause": row.cause.describe(), "outside": matches!(row.cause, IdleCause::Startup | IdleCause::Exit), "stack": position(row.stack), "time_ns": row.idle_ns })),
        "waits": list(analysis::waiting(profile).iter().take(MOST_ROWS), |row| json!({ "api": *row.api, "stack": position(row.stack), "calls": row.calls, "time_ns": row.host_ns })),
        "operators": list(report.operators.iter().take(MOST_ROWS), |row| json!({ "name": row.name, "count": row.operations, "time_ns": row.gpu_time_ns })),
        "transfers": list(&report.transfers, |total| json!({
            "kind": total.kind,
            "count": total.count,
            "bytes": total.bytes,
            "time_ns": total.gpu_time_ns,
            "bytes_per_s": total.bytes_per_s,
        })),
        "ranges": list(&profile.ranges, |range| json!({ "name": *range.name, "parent": range.parent.map(|parent| parent.0) })),
        "range_totals": list(analysis::ranges(profile), |row| json!({
            "range": row.range.0,
            "depth": row.depth,
            "count": row.spans,
            "host_ns": (row.spans > 0).then_some(row.host_ns),
            "time_ns": row.gpu_time_ns(),
        })),
        "ranks": ranks.totals,
        "slowest_rank": ranks.compute.map(|spread| spread.max_rank),
    })
}

pub fn stall_words() -> Value {
    let reasons = gpuprof_terms::stalls::REASONS.iter();
    Value::Object(
        reasons
            .map(|reason| (reason.name.into(), reason.words.into()))
            .collect(),
    )
}

/// The event that running threads were sampled on, if that is not time.
fn host_event(profile: &Profile) -> Option<&str> {
    let mut samplers = profile
        .processes
        .iter()
        .filter_map(|process| process.host_sampler.as_ref());
    samplers
        .find(|sampler| sampler.frequency_hz == 0)
        .map(|sampler| sampler.event.as_str())
}

fn gpu(profile: &Profile, position: usize, gpu: &Gpu) -> Value {
    let hosts_differ = profile.gpus.iter().any(|other| other.host != gpu.host);
    let mut users: Vec<String> = gpu
        .processes
        .iter()
        .map(|&process| profile[process].label())
        .collect();
    users.dedup();
    let mut about = vec![gpu.device.name.clone()];
    about.extend(hosts_differ.then(|| gpu.host.clone()));
    about.extend((profile.processes.len() > 1).then(|| gpuprof_terms::format::name_list(users, 3)));
    about.retain(|fact| !fact.is_empty());
    json!({
        "name": if profile.gpus.len() == 1 { "GPU".into() } else { format!("GPU #{}", position + 1) },
        "about": about.join(", "),
        "busy_ns": gpu.usage.busy_ns(),
        "watched_ns": gpu.usage.watched_ns(),
        "activity": gpu.activity,
        "counters": super::counters::over_time(profile, GpuId::at(position)),
    })
}
