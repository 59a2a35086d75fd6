//! The whole process file.

use std::cmp::Reverse;
use std::ops::Range;

use gpuprof_record::{Clock, NameId, Process, Record};

use super::host::{Host, Settings};
use super::output::Output;
use super::work::Joined;
use crate::error::Error;
use crate::notes::Contents;
use crate::read::{Events, Header, Role};

const SHORTEST_PERIOD_NS: u64 = 100_000;
const MOST_SAMPLES: u64 = 250_000;
/// All that is inside a range is kept apart from the like inside a range of another name. So past
/// this many events, step marks lose their numbers.
const NUMBERED_STEPS_UP_TO: usize = 1_000_000;

pub struct Imported {
    pub process: Process,
    pub file: Vec<u8>,
    pub contents: Contents,
}

pub fn write(header: Header, mut events: Events) -> Result<Imported, Error> {
    (events.spans).sort_unstable_by_key(|it| (it.start_ns, Reverse(it.end_ns), it.order));
    (events.calls).sort_unstable_by_key(|it| (it.start_ns, it.correlation, Reverse(it.end_ns)));
    (events.ops).sort_unstable_by_key(|it| (it.start_ns, it.correlation, it.work));
    let is_long = events.len() > NUMBERED_STEPS_UP_TO;
    let one_step_name = is_long
        .then(|| events.names.add(b"ProfilerStep"))
        .transpose()?;
    let texts = std::mem::take(&mut events.names).into_texts();

    let time = extent(&events);
    // Some traces give a base and then count from 1970 all the same.
    let has_base = time.start < header.base_unix_ns / 2;
    let base_ns = if has_base { header.base_unix_ns } else { 0 };
    let mut out = Output::new(base_ns.max(-time.start));
    let process = process(&header, &events, &texts, out.time_ns(time.start));
    define(&mut out, &process, header, &events, &texts);

    let sampled = sampled_threads(&events);
    let threads = sampled.iter().filter(|&&is_sampled| is_sampled).count() as u64;
    let period_ns = (time.end.abs_diff(time.start) / MOST_SAMPLES).saturating_mul(threads);
    let period_ns = period_ns
        .clamp(1, 1 << 62)
        .next_multiple_of(SHORTEST_PERIOD_NS);
    let settings = Settings {
        start_ns: time.start,
        period_ns: period_ns as i64,
        one_step_name,
        sampled,
    };
    let (all_spans, mut made) = (std::mem::take(&mut events.spans), Vec::new());
    let mut spans = all_spans.into_iter().peekable();
    let mut host = Host::new(&events, &texts, settings);
    made.reserve_exact(events.calls.len());
    for (&call, correlation) in events.calls.iter().zip(events.ops.len() as u32 + 1..) {
        while let Some(span) = spans.next_if(|span| span.start_ns <= call.start_ns) {
            host.span(span, &mut out)?;
        }
        made.push(host.call(call, correlation, &mut out)?);
    }
    for span in spans {
        host.span(span, &mut out)?;
    }
    host.finish(time.end, &mut out)?;

    let mut contents = contents(&events, period_ns, is_long);
    let joined = Joined {
        events: &events,
        texts: &texts,
        made: &made,
        sites: &host.sites,
        collectives: &host.collectives,
        start_ns: time.start,
    };
    joined.write(&mut out, &mut contents)?;
    Ok(Imported {
        process,
        file: out.finish(time.end),
        contents,
    })
}

fn extent(events: &Events) -> Range<i64> {
    let spans = events.spans.iter().map(|it| it.start_ns..it.end_ns);
    let calls = events.calls.iter().map(|it| it.start_ns..it.end_ns);
    let timed = events.ops.iter().filter(|op| op.duration_ns >= 0);
    let ops = timed.map(|op| op.start_ns..op.start_ns + op.duration_ns);
    let all = spans.chain(calls).chain(ops);
    let extent = all.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    extent.unwrap_or(0..0)
}

/// Those that call CUDA, or else all.
fn sampled_threads(events: &Events) -> Vec<bool> {
    let mut sampled = vec![events.calls.is_empty(); events.threads.items.len()];
    for caller in &events.callers.items {
        sampled[caller.thread as usize] = true;
    }
    sampled
}

fn process(header: &Header, events: &Events, texts: &[String], start_ns: u64) -> Process {
    let pid = events.pid.unwrap_or(0);
    let host = header.host.clone().unwrap_or("an unnamed host".into());
    let is_job = header.world_size != Some(1);
    let (rank, program) = (
        header.rank.filter(|_| is_job),
        events.process_names.get(&pid),
    );
    Process {
        // A trace numbers GPUs as its process saw them, so each process counts as a machine.
        boot_id: format!("trace of {host} {rank:?} {pid}"),
        host,
        pid,
        command: Vec::from_iter(program.map(|name| texts[name.0 as usize].clone())),
        job: "torch.profiler".into(),
        rank,
        world_size: header.world_size.filter(|_| rank.is_some()),
        start_ns,
        clock: Clock {
            monotonic_ns: start_ns,
            unix_ns: start_ns,
            max_error_ns: None,
        },
        save_source: true,
        ..Process::default()
    }
}

fn define(out: &mut Output, process: &Process, header: Header, events: &Events, texts: &[String]) {
    out.push(Record::Process(process.clone()));
    for device in header.devices.into_values() {
        out.push(Record::Device(device));
    }
    for (id, text) in (0..).map(NameId).zip(texts.iter().cloned()) {
        out.push(Record::Name { id, text });
    }
    for &thread in &events.threads.items {
        if let Some(name) = events.thread_names.get(&thread) {
            let name = texts[name.0 as usize].clone();
            out.push(Record::ThreadName { thread, name });
        }
    }
}

fn contents(events: &Events, period_ns: u64, is_long: bool) -> Contents {
    let has = |role| events.labels.items.iter().any(|label| label.role == role);
    Contents {
        has_gpu_work: !events.ops.is_empty(),
        has_operators: has(Role::Operator) || has(Role::Backward),
        has_shapes: events.has_shapes,
        has_python: has(Role::Python),
        lost_step_numbers: is_long && has(Role::Step),
        period_ns,
        unread_work: events.unread_work,
        untimed: events.untimed,
        ..Contents::default()
    }
}
