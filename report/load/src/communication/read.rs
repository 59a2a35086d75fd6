//! Reads one process's timeline again, now that its kernels and frames have names.

use std::collections::BTreeMap;
use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::timeline::{self, Event};
use gpuprof_model::*;
use gpuprof_record::{Notice, file};
use rustc_hash::FxHashMap;

use super::classes::{Class, Classes};
use super::declared::{self, Launch};
use super::exchange::Exchange;
use super::holes::{Place, Seen};
use super::host::{HostTime, Thread};
use super::subjects::Subject;
use crate::scan::Scan;

#[derive(Default)]
pub struct Timeline {
    /// Those that compute.
    pub kernels: BTreeMap<GpuId, Intervals>,
    /// In the order of their calls.
    pub exchanges: Vec<Exchange>,
    /// The rest is for a [`Subject`] alone.
    pub copies: Intervals,
    /// The sum of the kernels' hashes: in all, and in each step.
    pub work: (u64, Vec<u64>),
    pub threads: Vec<HostTime>,
    pub sample_ns: u64,
    pub sees_all_states: bool,
}

pub fn read(
    profile: &Profile,
    classes: &Classes,
    (id, scan): (ProcessId, &Scan),
    subject: Option<Subject>,
) -> Timeline {
    let (process, steps) = (&profile[id], subject.map_or(&[][..], |it| it.steps));
    let mut read = Timeline::default();
    read.work.1 = vec![0; steps.len()];
    let mut kernels: BTreeMap<GpuId, Vec<Range<u64>>> = BTreeMap::new();
    let (mut copies, mut launches) = (Vec::new(), Vec::<Launch>::new());
    let sampled = subject.iter().filter(|_| !scan.host.is_empty());
    let mut threads: FxHashMap<ThreadId, Thread> = (sampled.flat_map(|it| it.threads))
        .map(|&id| (id, Thread::default()))
        .collect();
    let span = |start_ns: u64, duration_ns: u64| start_ns..start_ns.saturating_add(duration_ns);
    let mut visit = |event| match event {
        Event::Op {
            start_ns,
            duration_ns,
            correlation,
            shape,
            site,
        } => {
            let (gpu, span) = (profile[shape].gpu, span(start_ns, duration_ns.unwrap_or(0)));
            let is_own = subject.is_some_and(|it| it.gpu == gpu);
            match classes.shapes[shape.index()] {
                Class::Computes(hash) => {
                    kernels.entry(gpu).or_default().push(span);
                    let (all, of_steps) = &mut read.work;
                    let step = steps.partition_point(|step| step.start_ns <= start_ns);
                    let step = step.checked_sub(1).map(|step| &mut of_steps[step]);
                    for sum in step.into_iter().chain([all]).filter(|_| is_own) {
                        *sum = sum.wrapping_add(hash);
                    }
                }
                Class::Copies if is_own => copies.push(span),
                Class::Communicates(kind) => read.exchanges.push(Exchange {
                    span,
                    gpu,
                    correlation,
                    has_call: site.is_some(),
                    kind,
                    communicator: None,
                    sequence: None,
                    exposed_ns: 0,
                    met: None,
                }),
                Class::Copies | Class::Migrates => {}
            }
        }
        Event::Call {
            start_ns,
            duration_ns,
            correlation,
            site,
        } => {
            let (site_id, site) = (site, &profile[site]);
            // A launch that had to load its code is of the kind `Jit`.
            if !scan.collectives.is_empty() && matches!(site.kind, CallKind::Launch | CallKind::Jit)
            {
                launches.push((site.thread, start_ns, correlation));
            }
            let is_mpi = site
                .stack
                .is_some_and(|it| classes.stacks[it.index()] == Place::Mpi);
            if let Some(thread) = threads.get_mut(&site.thread).filter(|_| !is_mpi) {
                thread.calls.push((span(start_ns, duration_ns), site_id));
                if matches!(site.kind, CallKind::Sync | CallKind::Profiler) {
                    thread.syncs.push(span(start_ns, duration_ns));
                }
            }
        }
        Event::HostSample {
            time_ns,
            weight_ns,
            thread,
            state,
            stack,
        } => {
            let seen = Seen {
                time_ns,
                weight_ns,
                place: classes.stacks[stack.index()],
                yields: classes.yields[stack.index()],
                is_running: state == ThreadState::Running,
            };
            if let Some(thread) = threads.get_mut(&thread).filter(|_| weight_ns > 0) {
                thread.samples.push((seen, stack));
            }
        }
        _ => {}
    };
    // A damaged file gives what the first pass got from it, and has its note from there.
    _ = timeline::stream(profile, id, |event| {
        visit(event);
        Ok::<_, file::Error>(())
    });

    read.kernels = (kernels.into_iter())
        .map(|(gpu, spans)| (gpu, spans.into_iter().collect()))
        .collect();
    read.copies = copies.into_iter().collect();
    (read.exchanges).sort_unstable_by_key(|it| (it.correlation, it.span.start));
    read.exchanges.shrink_to_fit();
    launches.sort_unstable();
    declared::attach(&mut read.exchanges, &launches, scan, process.key.shift);
    read.sample_ns = usual_weight_ns(threads.values());
    read.sees_all_states = sees_all_states(scan);
    let watched = read.sees_all_states.then_some(&process.recorded);
    let divide = |thread: Thread| thread.divide(watched);
    read.threads = threads.into_values().map(divide).collect();
    read
}

/// A sleep is one sample however long it lasts, so the lighter running ones tell the period.
fn usual_weight_ns<'a>(threads: impl Iterator<Item = &'a Thread>) -> u64 {
    let samples = threads.flat_map(|thread| &thread.samples);
    let mut weights: Vec<_> =
        (samples.map(|(seen, _)| (!seen.is_running, seen.weight_ns))).collect();
    let running = weights.iter().filter(|(is_blocked, _)| !is_blocked).count();
    match (running, weights.len()) {
        (_, 0) => 0,
        (0, count) | (count, _) => weights.select_nth_unstable(count / 4).1.1,
    }
}

fn sees_all_states(scan: &Scan) -> bool {
    let error = String::new();
    let mut states = scan.host.keys().map(|&(_, state, _)| state);
    !scan.has_note(&Notice::WaitsUnseen { error }) && states.any(|it| it == ThreadState::Running)
}
