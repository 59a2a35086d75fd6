//! Totals of work and calls over parts of a loop.

use std::ops::Range;

use gpuprof_model::Durations;
use gpuprof_model::steps::Step;
use gpuprof_record::{DeviceId, SiteId};
use gpuprof_terms::sum::add;

use crate::idle::{Lane, LaneKind, Part, Trace};
use crate::loops::Sums;
use crate::scan::Scan;

/// The time of each part on the GPU, rising. Slow steps are not among them.
pub fn parts(steps: &[Step], work: Range<u64>) -> Vec<(Range<u64>, Part)> {
    let mut parts = Vec::<(Range<u64>, Part)>::new();
    let mut push = |span: Range<u64>, part| match parts.last_mut() {
        _ if span.is_empty() => {}
        Some((last, own)) if *own == part && last.end == span.start => last.end = span.end,
        _ => parts.push((span, part)),
    };
    let (mut reached_ns, mut begun) = (work.start, 0);
    for (step, phase) in steps.iter().filter_map(|step| Some((step, step.phase?))) {
        push(
            reached_ns..step.start_ns,
            if phase >= begun {
                Part::WarmUp
            } else {
                Part::Between
            },
        );
        match (step.summed, step.timed) {
            (true, _) => push(step.span(), Part::Phase(phase)),
            (false, true) => push(step.span(), Part::WarmUp),
            (false, false) => {}
        }
        (reached_ns, begun) = (step.end_ns, begun.max(phase + 1));
    }
    push(reached_ns..work.end, Part::Between);
    parts
}

pub struct Adder<'a> {
    trace: &'a Trace,
    device: DeviceId,
    /// By position in the trace.
    sites: Vec<Option<SiteId>>,
}

impl<'a> Adder<'a> {
    pub fn new(scan: &Scan, trace: &'a Trace, device: DeviceId) -> Self {
        let mut sites = vec![None; trace.sites.len()];
        for (&id, total) in &scan.sites {
            sites[total.index as usize] = Some(id);
        }
        Self {
            trace,
            device,
            sites,
        }
    }

    /// The GPU's time in a phase's steps that have no next one, but as many launches as the step
    /// before, and no kernel of that step among them.
    pub fn last_spans(&self, steps: &[Step], phase: u16) -> Vec<Range<u64>> {
        let is_own =
            |lane: &&Lane| lane.key.device == self.device && lane.key.kind == LaneKind::Kernel;
        let begun = |step: &Step| -> usize {
            let lanes = self.trace.lanes.iter().filter(is_own);
            lanes
                .map(|lane| lane.ops.begun_in(step.span()).count())
                .sum()
        };
        let (mut spans, mut launches) = (Vec::new(), None);
        for step in steps.iter().filter(|step| step.phase == Some(phase)) {
            if step.timed {
                launches = Some(step.launches);
            } else if launches == Some(step.launches) && begun(step) == step.launches as usize {
                spans.push(step.span());
            }
        }
        spans
    }

    /// Of the work that began in the spans `on_gpu`, and the calls that began in the spans `on_host`.
    pub fn sums(&self, on_gpu: &[Range<u64>], on_host: &[Range<u64>]) -> Sums {
        let mut work = vec![Durations::default(); self.trace.slots.len()];
        for lane in self
            .trace
            .lanes
            .iter()
            .filter(|lane| lane.key.device == self.device)
        {
            for (op, made) in on_gpu
                .iter()
                .flat_map(|span| lane.ops.begun_in(span.clone()))
            {
                work[made.slot as usize].push(Some(op.end - op.start));
            }
        }
        let mut calls = vec![(0, 0); self.sites.len()];
        for thread in self
            .trace
            .threads
            .iter()
            .filter(|thread| !thread.calls.is_empty())
        {
            for (call, made) in on_host
                .iter()
                .flat_map(|span| thread.calls.begun_in(span.clone()))
            {
                let (count, ns) = &mut calls[made.site as usize];
                *count += 1;
                add(ns, call.end - call.start);
            }
        }
        let (work, calls) = (
            self.trace.slots.iter().copied().zip(work),
            self.sites.iter().zip(calls),
        );
        Sums {
            work: work.filter(|(_, own)| own.count > 0).collect(),
            calls: calls
                .filter_map(|(site, (count, ns))| Some((site.filter(|_| count > 0)?, count, ns)))
                .collect(),
        }
    }
}

/// The host's time in a phase's summed steps.
pub fn host_spans(steps: &[Step], phase: u16) -> Vec<Range<u64>> {
    let mut spans = Vec::<Range<u64>>::new();
    for step in steps
        .iter()
        .filter(|step| step.summed && step.phase == Some(phase))
    {
        match spans.last_mut() {
            Some(last) if last.end == step.host_start_ns => last.end = step.host_end_ns,
            _ => spans.push(step.host_span()),
        }
    }
    spans
}
