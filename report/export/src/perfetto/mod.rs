//! A Perfetto trace: each process's threads and streams, with an arrow from each call to its work.

mod counters;
mod memory;
mod messages;
mod packets;

use std::io::{self, Write};

use gpuprof_model::call_site;
use gpuprof_model::{CallKind, ProcessId, Profile, ShapeId, SiteId, Work};
use gpuprof_terms::format::dimensions;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Progress;
use crate::stacks::frame_text;
use crate::tracks::{self, Sink, Span, Subject, Track};
use messages::*;
use packets::Packets;

pub fn write(profile: &Profile, progress: &Progress, out: &mut dyn Write) -> io::Result<()> {
    let mut packets = Packets::start(out)?;
    write_notes(profile, &mut packets)?;
    let mut task_ids = TaskIds::default();
    for (id, process) in ProcessId::all(profile) {
        let pid = task_ids.claim(process.info.pid);
        let described = ProcessDescriptor {
            pid,
            cmdline: process.info.command.clone(),
            process_name: tracks::process_name(process),
        };
        let uuid = packets.track(TrackDescriptor {
            process: Some(described),
            ..Default::default()
        })?;
        let mut slices = Slices {
            profile,
            process: id,
            pid,
            uuid,
            packets: &mut packets,
            task_ids: &mut task_ids,
            described: FxHashMap::default(),
        };
        tracks::lay_out(profile, id, progress, &mut slices)?;
        memory::write(process, uuid, &mut packets)?;
    }
    profile
        .counters
        .iter()
        .try_for_each(|series| counters::write(profile, series, &mut packets))
}

fn write_notes(profile: &Profile, packets: &mut Packets) -> io::Result<()> {
    if profile.notes.is_empty() {
        return Ok(());
    }
    let track = packets.track(TrackDescriptor {
        name: "gpuprof notes".into(),
        ..Default::default()
    })?;
    for note in &profile.notes {
        let message = packets.text("message", &note.message);
        let event = packets.named("note", &note.code, vec![message]);
        packets.event(track, 0, INSTANT, event)?;
    }
    Ok(())
}

/// Perfetto takes equal pids or tids for one task, but those of different hosts may be equal.
#[derive(Default)]
struct TaskIds(FxHashSet<i32>);

impl TaskIds {
    /// The real id if it is free, or else one above any that Linux gives.
    fn claim(&mut self, real: u32) -> i32 {
        const PID_LIMIT: i32 = 1 << 22;
        let free = |id: &i32| (1..PID_LIMIT).contains(id) && !self.0.contains(id);
        let id = i32::try_from(real)
            .ok()
            .filter(free)
            .unwrap_or(PID_LIMIT + self.0.len() as i32);
        self.0.insert(id);
        id
    }
}

struct Slices<'a, 'out> {
    profile: &'a Profile,
    process: ProcessId,
    pid: i32,
    uuid: u64,
    packets: &'a mut Packets<'out>,
    task_ids: &'a mut TaskIds,
    described: FxHashMap<Subject, TrackEvent>,
}

impl Slices<'_, '_> {
    /// By how much the recorded start of work is before that of its call.
    fn lead_ns(&self, span: &Span) -> Option<u64> {
        let early = &self.profile[self.process].early;
        let has_call = matches!(span.track, Track::Stream(..)) && span.site.is_some();
        early.lead_ns(span.correlation).filter(|_| has_call)
    }

    fn describe(&mut self, subject: Subject) -> TrackEvent {
        if let Some(event) = self.described.get(&subject) {
            return event.clone();
        }
        let event = match subject {
            Subject::Range(range) => self.packets.named(
                "range",
                &tracks::range_name(&self.profile[range]),
                Vec::new(),
            ),
            Subject::Call(site) => self.describe_call(site),
            Subject::Op(shape) => self.describe_op(shape),
            Subject::Sample(_) => TrackEvent::default(),
        };
        self.described.insert(subject, event.clone());
        event
    }

    fn describe_call(&mut self, site: SiteId) -> TrackEvent {
        let (profile, site) = (self.profile, &self.profile[site]);
        let from = call_site(profile, site.stack)
            .map(|frame| self.packets.text("from", &frame_text(&profile[frame])));
        self.packets
            .named("call", tracks::call_name(site), from.into_iter().collect())
    }

    fn describe_op(&mut self, shape: ShapeId) -> TrackEvent {
        let (shape, packets) = (&self.profile[shape], &mut *self.packets);
        let (category, arguments) = match shape.work {
            Work::Kernel(kernel, config) => (
                "kernel",
                vec![
                    packets.text("symbol", &self.profile[kernel].symbol),
                    packets.text("grid", &dimensions(config.grid)),
                    packets.text("block", &dimensions(config.block)),
                    packets.number("registers", config.registers.into()),
                    packets.number("shared_bytes", config.shared_bytes.into()),
                ],
            ),
            Work::Transfer(_, bytes) => ("copy", vec![packets.number("bytes", bytes)]),
        };
        packets.named(category, &tracks::op_name(self.profile, shape), arguments)
    }
}

impl Sink for Slices<'_, '_> {
    type Lane = u64;
    const TAKES_SAMPLES: bool = false;

    /// Perfetto follows a flow in time order, so work that seems to precede its call would lose its
    /// arrow. At equal times the file's order holds, in which threads come first.
    fn adjust(&self, span: Span) -> Span {
        let lead_ns = self.lead_ns(&span).unwrap_or(0);
        Span {
            start_ns: span.start_ns.saturating_add(lead_ns),
            end_ns: span.end_ns.saturating_add(lead_ns),
            ..span
        }
    }

    fn open(&mut self, track: Track, overlap: usize, name: &str) -> io::Result<u64> {
        self.packets.track(match track {
            Track::Thread(thread) if overlap == 0 => {
                let is_main = thread.0 == self.profile[self.process].info.pid;
                let tid = if is_main {
                    self.pid
                } else {
                    self.task_ids.claim(thread.0)
                };
                TrackDescriptor {
                    thread: Some(ThreadDescriptor {
                        pid: self.pid,
                        tid,
                        thread_name: name.into(),
                    }),
                    ..Default::default()
                }
            }
            _ => TrackDescriptor {
                name: name.into(),
                parent_uuid: Some(self.uuid),
                ..Default::default()
            },
        })
    }

    fn begin(&mut self, lane: &mut u64, span: &Span) -> io::Result<()> {
        use CallKind::{AsyncCopy, BlockingCopy, GraphLaunch, Jit, Launch};

        let mut event = self.describe(span.subject);
        if span.correlation != 0 {
            let correlation = self.packets.number("correlation", span.correlation.into());
            event.debug_annotations.push(correlation);
        }
        if let Some(lead_ns) = self.lead_ns(span) {
            let moved = self.packets.number("moved_later_by_ns", lead_ns);
            event.debug_annotations.push(moved);
        }
        let flow = u64::from(self.process.0 + 1) << 32 | u64::from(span.correlation);
        match (span.track, span.site.map(|site| self.profile[site].kind)) {
            // A flow cannot fork, so that of a graph runs through its nodes in the order of their starts.
            // A launch that had to load its kernel, as each first one may, is of the kind `Jit`.
            (Track::Thread(_), Some(Launch | Jit | GraphLaunch | AsyncCopy | BlockingCopy))
            | (Track::Stream(..), Some(GraphLaunch)) => event.flow_ids.push(flow),
            (Track::Stream(..), Some(Launch | AsyncCopy | BlockingCopy)) => {
                event.terminating_flow_ids.push(flow)
            }
            _ => {}
        }
        self.packets.event(*lane, span.start_ns, SLICE_BEGIN, event)
    }

    fn end(&mut self, lane: &mut u64, span: &Span) -> io::Result<()> {
        self.packets
            .event(*lane, span.end_ns, SLICE_END, TrackEvent::default())
    }

    fn close(&mut self, _: u64) -> io::Result<()> {
        Ok(())
    }
}
