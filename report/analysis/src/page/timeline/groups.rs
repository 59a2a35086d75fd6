//! The lanes of each GPU and thread, with the time in which it was not observed.

use gpuprof_model::{GpuId, Process, Profile, ThreadId};
use gpuprof_record::file;
use gpuprof_report_types::Report;
use gpuprof_report_types::page::{Activity, Lane, LaneGroup, LaneKind, Timeline};

use super::gather::{Track, gather};
use super::labels::{Origin, SpanLabels};
use super::lane::{lane, unseen, users};
use super::remarks::remarks;
use super::spans::Span;
use crate::context::Context;

pub fn read(cx: &Context, report: &Report, activity: &[Activity]) -> Result<Timeline, file::Error> {
    let (profile, mut labels) = (cx.profile, SpanLabels::new(cx));
    let all = gather(profile, &mut labels)?;
    let ((ops, op_cell_ns), (mut gaps, gap_cell_ns)) = (all.ops.finish(), all.gaps.finish());
    let (host, host_cell_ns) = all.host.finish();
    let (steps, step_cell_ns) = all.steps.finish();
    let work_start_ns = ops.values().flatten().map(|span| span.start_ns).min();
    let work_end_ns = ops.values().flatten().map(|span| span.end_ns).max();
    let seen_ends = (profile.gpus.iter()).filter_map(|gpu| Some(gpu.observed.seen.extent()?.end));
    let unseen_ends =
        (profile.gpus.iter()).filter_map(|gpu| Some(gpu.observed.unseen.last()?.span.end));
    let host_ends = host.values().flatten().map(|span| span.end_ns);
    let end_ns = (host_ends
        .chain(work_end_ns)
        .chain(seen_ends)
        .chain(unseen_ends))
    .fold(0, u64::max);

    let mut groups = Vec::new();
    for ((id, gpu), row) in GpuId::all(profile).zip(&report.gpus) {
        let mut idle = gaps.remove(&id).unwrap_or_default();
        idle.extend(gpu.longest_gaps.iter().map(|gap| {
            let tag = labels.tag(Origin::Gap(Some(gap.cause), gap.stack));
            Span::single(gap.start_ns, gap.duration_ns, tag)
        }));
        idle.sort_by_key(|gap| gap.start_ns);
        groups.push(LaneGroup {
            name: row.label.clone(),
            about: row.about.clone(),
            users: users(profile, gpu),
            is_gpu: true,
            unseen: unseen(profile, &gpu.observed, 0..end_ns),
            counters: activity[id.index()].counters.clone(),
            lanes: vec![lane(
                "idle".into(),
                LaneKind::Idle,
                (&idle, gap_cell_ns),
                &mut labels,
            )],
        });
    }
    for ((gpu, process), spans) in steps.into_iter().rev() {
        let name = match profile[gpu].processes.len() {
            1 => "steps".into(),
            _ => format!("{}, steps", profile[process].label()),
        };
        let lane = lane(name, LaneKind::Steps, (&spans, step_cell_ns), &mut labels);
        groups[gpu.index()].lanes.insert(0, lane);
    }
    for ((gpu, process, stream), spans) in ops {
        let name = match profile[gpu].processes.len() {
            1 => format!("stream {stream}"),
            _ => format!("{}, stream {stream}", profile[process].label()),
        };
        let lane = lane(name, LaneKind::Work, (&spans, op_cell_ns), &mut labels);
        groups[gpu.index()].lanes.push(lane);
    }
    let host = Vec::from_iter(host);
    for tracks in host.chunk_by(|(a, _), (b, _)| (a.0, a.1) == (b.0, b.1)) {
        let lanes = tracks.iter().map(|((.., track), spans)| {
            let (name, kind) = match track {
                Track::Ranges { .. } => ("NVTX ranges", LaneKind::Ranges),
                Track::Calls => ("CUDA calls", LaneKind::Calls),
                Track::Running => ("samples, running", LaneKind::Samples),
                Track::Traced => ("samples", LaneKind::Samples),
                Track::Blocked => ("samples, blocked", LaneKind::Samples),
            };
            lane(name.into(), kind, (spans, host_cell_ns), &mut labels)
        });
        let (process, thread, _) = tracks[0].0;
        groups.push(of_thread(
            profile,
            &profile[process],
            thread,
            lanes.collect(),
        ));
    }
    Ok(Timeline {
        remarks: remarks(
            profile,
            [op_cell_ns, gap_cell_ns, host_cell_ns, step_cell_ns],
            all.untimed,
        ),
        end_ns,
        work_ns: work_start_ns.zip(work_end_ns),
        labels: labels.used,
        groups,
    })
}

fn of_thread(
    profile: &Profile,
    process: &Process,
    thread: ThreadId,
    lanes: Vec<Lane>,
) -> LaneGroup {
    LaneGroup {
        name: match process.thread_names.get(&thread) {
            Some(name) => format!("Thread {} ({name})", thread.0),
            None => format!("Thread {}", thread.0),
        },
        about: format!("{} on {}", process.label(), process.info.host),
        users: process.label(),
        is_gpu: false,
        unseen: unseen(profile, &process.observed, process.start_ns..process.end_ns),
        counters: Vec::new(),
        lanes,
    }
}
