//! Works out, once for each process, what was observed; and sums what depends on that.

use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::{Blind, Observed};
use gpuprof_record::{DeviceId, HostSample, Notice, ThreadId, ThreadState};
use gpuprof_terms::order::Order;

use super::missing::{self, Missing};
use super::{ranges, windows};
use crate::idle::{Trace, Watched};
use crate::scan::Scan;

/// The times of a process's file.
struct Times {
    life: Range<u64>,
    /// From the start of the first kernel or copy on the timeline to the end of the last.
    work: Range<u64>,
    /// Its capture windows, or else its life.
    windows: Intervals,
    /// Why GPU work may have run after the last on the timeline.
    cut: Option<Blind>,
}

pub fn finish(scan: &mut Scan, trace: &mut Trace, range_selected: bool) {
    trace.gpus = (trace.lanes.iter())
        .map(|lane| (lane.key.device, scan.tables.gpu_key(lane.key.device)))
        .collect();
    let times = times(scan, trace);
    scan.in_range = std::mem::take(&mut scan.selected_host)
        .into_iter()
        .collect();
    let selected_gpu = std::mem::take(&mut scan.selected_gpu);
    let selection: Option<Intervals> =
        range_selected.then(|| scan.in_range.iter().chain(selected_gpu).collect());
    scan.recorded = match &selection {
        Some(selection) => selection.intersection(&times.windows),
        None => times.windows.clone(),
    };
    let missing = match times.cut.is_some() || scan.lacks_work() {
        true => missing::work(trace),
        false => Missing::default(),
    };
    trace.watched = (trace.gpus.keys())
        .map(|&device| (device, watched(scan, trace, &times, &missing, device)))
        .collect();
    scan.observed = host_observed(scan, &times);
    if let Some(selection) = &selection {
        let gpus = trace.watched.values_mut().map(|own| &mut own.observed);
        gpus.chain([&mut scan.observed])
            .for_each(|observed| observed.select(selection));
    }

    // The calls and ranges of a process that was killed go on for longer than its GPU work does.
    let silent_ns = (missing.silent_from_ns)
        .filter(|_| matches!(times.cut, Some(Blind::EndedEarly | Blind::StillRunning)))
        .filter(|_| !trace.lanes.is_empty());
    let mut heard = Intervals::from(0..silent_ns.unwrap_or(u64::MAX));
    if scan.info.windowed {
        heard = heard.intersection(&times.windows);
        cut_calls(scan, trace, &times.windows);
    }
    let in_range = range_selected.then(|| scan.in_range.clone());
    ranges::total(scan, trace, &heard, in_range.as_ref());
    scan.heard = heard;
    describe_for_blame(scan, trace, &times, range_selected);
    total_samples(scan, trace, in_range.as_ref());
}

fn times(scan: &mut Scan, trace: &Trace) -> Times {
    if scan.capped_ns.is_some() && scan.fault.is_none() {
        // Totals carry no times.
        scan.last_ns = scan.last_ns.max(scan.tally.time_ns);
    }
    let work = trace.work_extent();
    let no_work_ns = scan.capped_ns.unwrap_or(scan.last_ns);
    let work = work.unwrap_or(no_work_ns..no_work_ns);
    scan.windows.order_by_key(|&(time_ns, _)| time_ns);
    let opened_ns = scan.windows.first().map_or(u64::MAX, |&(ns, _)| ns);
    scan.first_ns = scan.info.start_ns.min(work.start).min(opened_ns);
    let life = scan.first_ns..scan.last_ns;
    let stopped = Notice::CuptiStopped {
        error: String::new(),
    };
    Times {
        windows: match scan.info.windowed {
            true => windows::open(&scan.windows, life.end),
            false => life.clone().into(),
        },
        cut: match scan.capped_ns {
            Some(_) => Some(Blind::Capped),
            None if scan.is_running() && !scan.has_note(&stopped) => Some(Blind::StillRunning),
            None => (!scan.is_complete() || scan.has_note(&stopped)).then_some(Blind::EndedEarly),
        },
        life,
        work,
    }
}

fn watched(
    scan: &Scan,
    trace: &Trace,
    times: &Times,
    missing: &Missing,
    device: DeviceId,
) -> Watched {
    let mut observed = Observed::whole(times.life.clone());
    // A trace is cut from a longer run, so what lies around its GPU work is no start-up or exit.
    if scan.imported.is_some() {
        let around = observed.seen.without(&times.work.clone().into());
        observed.hide(&around, Blind::OutsideWindow);
    }
    if scan.info.windowed {
        windows::hide(&mut observed, &times.windows, scan, trace, device);
    }
    // What a running process has launched but not saved is among the missing work.
    if let Some(why) = times.cut.filter(|&why| why != Blind::StillRunning) {
        observed.hide(&(times.work.end..u64::MAX).into(), why);
    }
    if let Some(ran) = missing
        .ran
        .get(&device)
        .filter(|ran| ran.extent().is_some())
    {
        let is_awaited = |why| why == Blind::StillRunning && !scan.lacks_work();
        let why = (times.cut).filter(|&why| why == Blind::Capped || is_awaited(why));
        let unknown = ran.without(&trace.busy(|own| own == device));
        observed.hide(&unknown, why.unwrap_or(Blind::LostRecords));
    }
    let hides_work = |why| match why {
        Blind::Capped | Blind::LostRecords | Blind::EarlierWork | Blind::StillRunning => true,
        Blind::EndedEarly => missing.silent_from_ns.is_some(),
        Blind::WindowOpening | Blind::Untraced | Blind::OutsideWindow => false,
    };
    let hidden = observed
        .unseen
        .iter()
        .filter(|unseen| hides_work(unseen.why));
    Watched {
        hidden: hidden.cloned().collect(),
        observed,
    }
}

fn host_observed(scan: &Scan, times: &Times) -> Observed {
    let mut observed = Observed::whole(times.life.clone());
    observed.hide(&observed.seen.without(&times.windows), Blind::OutsideWindow);
    if let Some(capped_ns) = scan.capped_ns {
        observed.hide(&(capped_ns..u64::MAX).into(), Blind::Capped);
    }
    observed
}

/// A call is recorded whole if it began in a window, but only that part of it is a share of the window.
fn cut_calls(scan: &mut Scan, trace: &Trace, windows: &Intervals) {
    let mut outside_ns = vec![0; trace.sites.len()];
    for (call, made) in trace.threads.iter().flat_map(|thread| thread.calls.iter()) {
        let ns = call.end - call.start - windows.total_within_ns(call);
        gpuprof_terms::sum::add(&mut outside_ns[made.site as usize], ns);
    }
    for total in scan.sites.values_mut() {
        total.calls.ns = (total.calls.ns).saturating_sub(outside_ns[total.index as usize]);
    }
}

fn describe_for_blame(scan: &Scan, trace: &mut Trace, times: &Times, range_selected: bool) {
    let Times { life, work, .. } = times;
    let extent = scan.recorded.extent().unwrap_or(0..0);
    let saw_start =
        !scan.info.windowed || scan.cuda_started_ns.is_some_and(|ns| extent.start <= ns);
    let saw_exit = !scan.info.windowed
        || (scan.windows.last()).is_some_and(|&(time_ns, open)| open || time_ns >= life.end);
    trace.steady = 0..u64::MAX;
    if saw_start && !range_selected {
        // Uploads before the first kernel do not end start-up: the first launch still loads its code.
        trace.steady.start = trace.first_kernel_ns().unwrap_or(work.start);
    }
    if saw_exit && !range_selected && !scan.is_running() {
        trace.steady.end = work.end;
    }
    trace.start_ns = life.start;
    trace.has_conditional_graphs = scan.has_note(&Notice::ConditionalGraph);
    let is_running =
        |sample: &HostSample| sample.state == ThreadState::Running && sample.weight_ns > 0;
    let waits_unseen = Notice::WaitsUnseen {
        error: String::new(),
    };
    trace.sees_all_states = !scan.has_note(&waits_unseen)
        && (trace.threads.iter()).any(|thread| thread.samples.iter().any(is_running));
    trace.main_thread = main_thread(scan, trace);
}

fn total_samples(scan: &mut Scan, trace: &mut Trace, in_range: Option<&Intervals>) {
    let samples = trace.threads.iter().flat_map(|thread| &thread.samples);
    let samples = samples
        .filter(|sample| (scan.cut.as_ref()).is_none_or(|cut| cut.has_sample(sample.time_ns)));
    for sample in samples.filter(|sample| in_range.is_none_or(|time| time.contains(sample.time_ns)))
    {
        scan.host
            .entry((sample.thread, sample.state, sample.stack))
            .or_default()
            .add(1, sample.weight_ns);
    }
    // Samples on an event that is not time say nothing of how idle time was spent.
    if (scan.host_sampler.as_ref()).is_some_and(|sampler| sampler.frequency_hz == 0) {
        for thread in &mut trace.threads {
            thread.samples.retain(|sample| sample.weight_ns > 0);
        }
    }
}

/// The first thread if anything is known of it, else the one that was seen first.
fn main_thread(scan: &Scan, trace: &mut Trace) -> usize {
    let first = trace.thread(ThreadId(scan.info.pid));
    let seen = (0..trace.threads.len())
        .filter_map(|index| Some((index != first, trace.threads[index].first_ns()?, index)));
    seen.min().map_or(first, |(_, _, index)| index)
}
