//! The run as a whole.

use gpuprof_analysis as analysis;
use gpuprof_model::{Gpu, GpuId, IdleCause, Profile, StackId};
use gpuprof_views::Options;
use gpuprof_views::document::{Block, Document};
use gpuprof_views::sections;
use serde_json::{Value, json};

use super::list;
use super::shell::Heading;

/// The overview's tables stop here; the flame graphs have everything.
const MOST_ROWS: usize = 200;

/// In the words of the text report.
pub fn heading(profile: &Profile) -> Heading {
    let mut document = Document::default();
    sections::overview::title(&mut document, profile);
    let (title, detail) = match document.blocks.pop() {
        Some(Block::Heading { title, detail }) => (title, detail),
        _ => Default::default(),
    };
    let title = title.strip_prefix("gpuprof: ").unwrap_or(&title).into();
    Heading { title, detail }
}

/// The verdict, what was captured and where the time went, in the words of the text report.
fn summary(profile: &Profile, options: &Options) -> Value {
    let mut document = Document::default();
    sections::overview::section(&mut document, profile, options);
    let paragraph = |block| match block {
        Block::Paragraph { lead, text } => Some(json!({ "lead": lead, "text": text })),
        _ => None,
    };
    document.blocks.into_iter().filter_map(paragraph).collect()
}

pub fn value(profile: &Profile, options: &Options) -> Value {
    let (ranks, position) = (analysis::ranks(profile), |stack: Option<StackId>| {
        stack.map(|stack| stack.0)
    });
    json!({
        "summary": summary(profile, options),
        "verdict": analysis::verdict(profile),
        "notes": list(&profile.notes, |note| json!({ "code": note.code, "message": note.message })),
        "wall_ns": profile.wall_ns,
        "host_event": host_event(profile),
        "stall_words": stall_words(),
        "gpus": list(profile.gpus.iter().enumerate(), |(position, own)| gpu(profile, position, own)),
        "idle": list(&profile.idle, |row| json!({ "cause": row.cause.describe(), "outside": matches!(row.cause, IdleCause::Startup | IdleCause::Exit), "stack": position(row.stack), "time_ns": row.idle_ns })),
        "waits": list(analysis::waiting(profile).iter().take(MOST_ROWS), |row| json!({ "api": *row.api, "stack": position(row.stack), "calls": row.calls, "time_ns": row.host_ns })),
        "operators": list(analysis::operators(profile).iter().take(MOST_ROWS), |row| json!({ "name": row.name, "count": row.work.count, "time_ns": row.work.measured_ns() })),
        "transfers": list(analysis::transfers(profile), |total| json!({
            "kind": total.kind.describe(),
            "count": total.durations.count,
            "bytes": total.bytes,
            "time_ns": total.durations.measured_ns(),
            "bytes_per_s": total.bytes_per_second(),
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
