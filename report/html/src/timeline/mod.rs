//! The timeline: lanes of spans, from a second pass over the profile's files.

mod labels;
mod spans;

use std::collections::BTreeMap;
use std::io;

use gpuprof_model::timeline::{Event, stream};
use gpuprof_model::{ClockError, GpuId, LONGEST_GAPS, ProcessId, Profile, ThreadId};
use gpuprof_record::file;
use gpuprof_terms::format::{counted, duration};
use gpuprof_terms::sum::add;
use serde_json::Value;

use labels::{Label, Labels};
use spans::{Lanes, Span};

/// About 3 MB of page.
const MOST_SPANS: usize = 400_000;

#[derive(serde::Serialize)]
pub struct Timeline {
    /// What is merged or left out.
    remarks: Vec<String>,
    labels: Vec<Value>,
    lanes: Vec<Lane>,
}

/// Spans as columns, which pack well.
#[derive(Default, serde::Serialize)]
struct Lane {
    gpu: Option<u32>,
    /// The process, for a host lane.
    group: Option<String>,
    name: String,
    /// Each start less the one before it.
    steps_ns: Vec<u64>,
    durations_ns: Vec<u64>,
    labels: Vec<usize>,
    /// For each block of merged spans: its position, its count and its members' time.
    blocks: Vec<(usize, u64, u64)>,
}

/// In the order shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum LaneKey {
    Gpu(GpuId, Option<(ProcessId, u32)>),
    Thread(ProcessId, ThreadId, Track),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Track {
    Ranges { depth: usize },
    Calls,
    Samples,
}

pub fn read(profile: &Profile) -> io::Result<Timeline> {
    let (mut keys, mut lanes, mut untimed) = (BTreeMap::new(), Lanes::new(MOST_SPANS), 0);
    let mut depths: Vec<usize> = Vec::new();
    for range in &profile.ranges {
        depths.push(range.parent.map_or(0, |parent| depths[parent.index()] + 1));
    }
    let mut push = |key, start_ns, duration_ns, label| {
        let next = keys.len();
        lanes.push(
            *keys.entry(key).or_insert(next),
            start_ns,
            duration_ns,
            label,
        );
    };
    for (process, _) in ProcessId::all(profile) {
        let on = |thread, track| LaneKey::Thread(process, thread, track);
        stream::<file::Error>(profile, process, |event| {
            match event {
                Event::Op {
                    duration_ns: None, ..
                } => add(&mut untimed, 1),
                Event::Op {
                    start_ns,
                    duration_ns: Some(ns),
                    shape,
                    site,
                    ..
                } => {
                    let key =
                        LaneKey::Gpu(profile[shape].gpu, Some((process, profile[shape].stream)));
                    push(key, start_ns, ns, Label::Op(shape, site));
                }
                Event::Call {
                    start_ns,
                    duration_ns,
                    site,
                    ..
                } => push(
                    on(profile[site].thread, Track::Calls),
                    start_ns,
                    duration_ns,
                    Label::Call(site),
                ),
                Event::RangeSpan {
                    start_ns,
                    duration_ns,
                    thread,
                    range,
                } => {
                    push(
                        on(
                            thread,
                            Track::Ranges {
                                depth: depths[range.index()],
                            },
                        ),
                        start_ns,
                        duration_ns,
                        Label::Range(range),
                    );
                }
                Event::HostSample {
                    time_ns,
                    weight_ns,
                    thread,
                    state,
                    stack,
                } => {
                    let start_ns = time_ns.saturating_sub(weight_ns);
                    push(
                        on(thread, Track::Samples),
                        start_ns,
                        time_ns - start_ns,
                        Label::Sample(state, stack),
                    );
                }
            }
            Ok(())
        })
        .map_err(io::Error::other)?;
    }
    let (mut spans, cell_ns) = lanes.finish();
    for (id, gpu) in GpuId::all(profile).filter(|(_, gpu)| !gpu.longest_gaps.is_empty()) {
        // Never merged: each has its own cause.
        let mut gaps: Vec<_> = gpu
            .longest_gaps
            .iter()
            .map(|gap| {
                Span::single(
                    gap.start_ns,
                    gap.duration_ns,
                    Label::Gap(gap.cause, gap.stack),
                )
            })
            .collect();
        gaps.sort_by_key(|gap| gap.start_ns);
        keys.insert(LaneKey::Gpu(id, None), spans.len());
        spans.push(gaps);
    }
    let mut labels = Labels::default();
    let lanes = keys
        .into_iter()
        .map(|(key, at)| named(profile, key, columns(profile, &spans[at], &mut labels)))
        .collect();
    Ok(Timeline {
        remarks: remarks(profile, cell_ns, untimed),
        labels: labels.values,
        lanes,
    })
}

fn columns(profile: &Profile, spans: &[Span<Label>], labels: &mut Labels) -> Lane {
    let (mut lane, mut previous_ns) = (Lane::default(), 0);
    for (position, span) in spans.iter().enumerate() {
        lane.steps_ns.push(span.start_ns - previous_ns);
        lane.durations_ns.push(span.end_ns - span.start_ns);
        lane.labels.push(labels.position(profile, span.label));
        lane.blocks
            .extend((span.count > 1).then_some((position, span.count, span.total_ns)));
        previous_ns = span.start_ns;
    }
    lane
}

fn named(profile: &Profile, key: LaneKey, lane: Lane) -> Lane {
    match key {
        LaneKey::Gpu(gpu, stream) => {
            let name = match stream {
                None => "idle".into(),
                Some((_, stream)) if profile[gpu].processes.len() == 1 => {
                    format!("stream {stream}")
                }
                Some((process, stream)) => format!("{}, stream {stream}", profile[process].label()),
            };
            Lane {
                gpu: Some(gpu.0),
                name,
                ..lane
            }
        }
        LaneKey::Thread(process, thread, track) => {
            let process = &profile[process];
            let own_name = process
                .thread_names
                .get(&thread)
                .map_or(String::new(), |name| format!(" ({name})"));
            let group = format!(
                "Thread {}{own_name}, {} on {}",
                thread.0,
                process.label(),
                process.info.host
            );
            let name = match track {
                Track::Ranges { .. } => "NVTX ranges",
                Track::Calls => "CUDA calls",
                Track::Samples => "host samples",
            };
            Lane {
                group: Some(group),
                name: name.into(),
                ..lane
            }
        }
    }
}

fn remarks(profile: &Profile, cell_ns: Option<u64>, untimed: u64) -> Vec<String> {
    let mut remarks = Vec::new();
    remarks.extend(cell_ns.map(|ns| {
        format!("To keep this page small, neighbouring spans shorter than {} are merged into striped blocks, which keep their count and total time. `gpuprof export --format perfetto` has every span.", duration(ns))
    }));
    if profile
        .gpus
        .iter()
        .any(|gpu| gpu.longest_gaps.len() >= LONGEST_GAPS)
    {
        remarks.push(format!(
            "Only each GPU's {LONGEST_GAPS} longest idle gaps are marked with their cause."
        ));
    }
    if untimed > 0 {
        remarks.push(format!(
            "Not drawn: {} with no valid times.",
            counted(untimed, "GPU operation")
        ));
    }
    if let Some(ns) = profile
        .processes
        .iter()
        .filter_map(|process| process.capped_ns)
        .min()
    {
        remarks.push(format!("From {} on, --max-size kept totals but no timeline: empty lanes there do not mean idle time.", duration(ns)));
    }
    if profile.counters.iter().any(|series| !series.aligned) {
        remarks.push("The counters' times may be some milliseconds off.".into());
    }
    match profile.clock_error {
        ClockError::OneClock => {}
        ClockError::AtMostNs(ns) => remarks.push(format!("Times on different hosts may be off by {}.", duration(ns))),
        ClockError::Unknown => remarks.push("The hosts' clocks are not synchronized, so their lanes may be shifted against each other.".into()),
    }
    remarks
}
