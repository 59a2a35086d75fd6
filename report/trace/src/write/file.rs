//! The whole process file.

use std::cmp::Reverse;
use std::ops::Range;

use gpuprof_record::{Process, Record};
use gpuprof_terms::format::count;

use super::host::{Host, Made, Settings};
use super::output::Output;
use super::process::{define, process};
use super::work::Joined;
use crate::error::Error;
use crate::limits::RANGES;
use crate::naming::namings;
use crate::notes::Contents;
use crate::read::{Events, Header, Role};

const SHORTEST_PERIOD_NS: u64 = 100_000;
const MOST_SAMPLES: u64 = 250_000;

pub struct Imported {
    pub process: Process,
    pub file: Vec<u8>,
    pub contents: Contents,
}

pub fn write(header: Header, mut events: Events) -> Result<Imported, Error> {
    events.forget_zero_times();
    (events.spans).sort_unstable_by_key(|it| (it.start_ns, Reverse(it.end_ns), it.order));
    (events.calls).sort_unstable_by_key(|it| (it.start_ns, it.correlation, Reverse(it.end_ns)));
    (events.ops).sort_unstable_by_key(|it| (it.start_ns, it.correlation, it.work));
    let between = events.names.add(b"<between operators>")?;
    let mut texts = std::mem::take(&mut events.names).into_texts();
    let namings = namings(&events.labels.items, &mut texts);

    let time = extent(&events);
    // Some traces give a base and then count from 1970 all the same.
    let has_base = time.start < header.base_unix_ns / 2;
    let base_ns = if has_base { header.base_unix_ns } else { 0 };
    let sampled = sampled_threads(&events);
    let period_ns = period_ns(&time, &sampled);
    for naming in namings {
        let mut out = Output::new(base_ns.max(-time.start));
        let process = process(&header, &events, &texts, out.time_ns(time.start));
        out.push(Record::Process(process.clone()));
        define(&mut out, &header, &events, &texts, &naming.ranges);
        let settings = Settings {
            start_ns: time.start,
            period_ns: period_ns as i64,
            between,
            range_names: &naming.ranges,
            sampled: &sampled,
        };
        let mut host = Host::new(&events, &texts, settings);
        let Some(made) = follow(&mut host, &events, &mut out)? else {
            continue;
        };
        host.finish(time.end, &mut out)?;
        let mut contents = Contents {
            period_ns,
            wall_ns: time.end.abs_diff(time.start),
            names_lack: naming.lacks,
            ..contents(&events, &process)
        };
        let joined = Joined {
            events: &events,
            texts: &texts,
            made: &made,
            sites: &host.sites,
            collectives: &host.collectives,
            start_ns: time.start,
        };
        joined.write(&mut out, &mut contents)?;
        return Ok(Imported {
            process,
            file: out.finish(time.end),
            contents,
        });
    }
    Err(Error::too_long(format!(
        "{} distinct nestings of operators and annotations",
        count(RANGES as u64)
    )))
}

/// Writes the host's events, and returns what became of each call. `None` if there are too many ranges.
fn follow(
    host: &mut Host,
    events: &Events,
    out: &mut Output,
) -> Result<Option<Vec<Option<Made>>>, Error> {
    let (mut spans, mut made) = (events.spans.iter().peekable(), Vec::new());
    made.reserve_exact(events.calls.len());
    let calls = events.calls.iter().zip(events.ops.len() as u32 + 1..);
    for call in calls.map(Some).chain([None]) {
        let until_ns = call.map_or(i64::MAX, |(call, _)| call.start_ns);
        while let Some(&span) = spans.next_if(|span| span.start_ns <= until_ns) {
            host.span(span, out)?;
            if host.ranges.items.len() > RANGES {
                return Ok(None);
            }
        }
        if let Some((&call, correlation)) = call {
            made.push(host.call(call, correlation, out)?);
        }
    }
    Ok(Some(made))
}

fn extent(events: &Events) -> Range<i64> {
    let spans = events.spans.iter().map(|it| it.start_ns..it.end_ns);
    let calls = events.calls.iter().map(|it| it.start_ns..it.end_ns);
    hull(spans.chain(calls).chain(work_extent(events))).unwrap_or(0..0)
}

fn work_extent(events: &Events) -> Option<Range<i64>> {
    let timed = events.ops.iter().filter(|op| op.duration_ns >= 0);
    hull(timed.map(|op| op.start_ns..op.start_ns + op.duration_ns))
}

fn hull(spans: impl Iterator<Item = Range<i64>>) -> Option<Range<i64>> {
    spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

/// Those that call CUDA, or else all.
fn sampled_threads(events: &Events) -> Vec<bool> {
    let mut sampled = vec![events.calls.is_empty(); events.threads.items.len()];
    for caller in &events.callers.items {
        sampled[caller.thread as usize] = true;
    }
    sampled
}

fn period_ns(time: &Range<i64>, sampled: &[bool]) -> u64 {
    let threads = sampled.iter().filter(|&&is_sampled| is_sampled).count() as u64;
    let period_ns = (time.end.abs_diff(time.start) / MOST_SAMPLES).saturating_mul(threads);
    (period_ns.clamp(1, 1 << 62)).next_multiple_of(SHORTEST_PERIOD_NS)
}

fn contents(events: &Events, process: &Process) -> Contents {
    let has = |role| events.labels.items.iter().any(|label| label.role == role);
    Contents {
        rank: process.rank,
        pid: process.pid,
        has_several_processes: events.has_several_processes,
        work_ns: work_extent(events).map(|time| time.end.abs_diff(time.start)),
        has_gpu_work: !events.ops.is_empty(),
        has_operators: has(Role::Operator) || has(Role::Backward),
        has_shapes: events.has_shapes,
        has_python: has(Role::Python),
        unread_work: events.unread_work,
        untimed: events.untimed,
        ..Contents::default()
    }
}
