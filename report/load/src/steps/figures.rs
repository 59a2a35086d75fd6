//! A loop's medians, outliers, floors and sums.

use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::steps::Step;

use super::sums::{self, Adder};
use super::{slow, timing};
use crate::idle::{LaneKind, Part, Trace};
use crate::loops::{Found, MOST_SLOW, Slow};
use crate::scan::Scan;
use crate::{cut, floors};

/// Gives the loop's parts.
pub fn add_figures(
    found: &mut Found,
    scan: &Scan,
    trace: &Trace,
    compiling: &Intervals,
) -> Vec<(Range<u64>, Part)> {
    let Found {
        steps,
        phases,
        device,
        is_partial,
        ..
    } = found;
    let mut outliers = Vec::new();
    for (number, phase) in (0..).zip(phases.iter_mut()) {
        phase.median_ns = timing::settle(steps, number, compiling);
        outliers.push(slow::outliers(steps, number, phase.median_ns, compiling));
    }
    let lanes = trace.work_lanes().filter(|lane| lane.key.device == *device);
    let kernels = lanes.filter(|lane| lane.key.kind == LaneKind::Kernel);
    let work = kernels.filter_map(|lane| Some(lane.ops.get(0)?.0.start..lane.end_ns));
    let work = work.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    let mut work = work.unwrap_or_default();
    // What follows was not read, so it is not known to be outside steps.
    if let Some(last) = steps.last().filter(|_| *is_partial) {
        work.end = last.end_ns;
    }
    let mut parts = sums::parts(steps, work);
    if let Some(stretch) = &scan.cut {
        cut::narrow_loop(stretch, steps, &mut parts, &mut outliers);
    }
    let mut floors = floors::measure(scan, trace, *device, steps);
    let adder = Adder::new(scan, trace, *device);
    let spans = |part| -> Vec<_> {
        parts
            .iter()
            .filter(|(_, own)| *own == part)
            .map(|(span, _)| span.clone())
            .collect()
    };
    for ((number, phase), outliers) in (0..).zip(phases.iter_mut()).zip(outliers) {
        phase.floors = floors.remove(&number);
        phase.sums = adder.sums(
            &spans(Part::Phase(number)),
            &sums::host_spans(steps, number),
        );
        let is_summed = |step: &&Step| step.summed && step.phase == Some(number);
        let summed = steps.iter().filter(is_summed).count() as u64;
        let slow = |&step: &usize| {
            let own = adder.sums(&[steps[step].span()], &[]);
            let work = slow::growth(&scan.tables, &own, steps[step].summed, &phase.sums, summed);
            Slow { step, work }
        };
        phase.slow = outliers.iter().take(MOST_SLOW).map(slow).collect();
        let last = adder.last_spans(steps, number);
        (phase.last_steps, phase.last_sums) = (last.len() as u64, adder.sums(&last, &[]));
        phase.summed_steps = summed;
        phase.slow_count = outliers.len() as u64;
    }
    found.warm_up = adder.sums(&spans(Part::WarmUp), &[]);
    found.between = adder.sums(&spans(Part::Between), &[]);
    let slow = phases.iter().flat_map(|phase| &phase.slow);
    parts.extend(slow.map(|slow| (steps[slow.step].span(), Part::Slow(slow.step))));
    parts
}
