//! The floors of each phase of a loop, as medians over its steps.

use std::collections::BTreeMap;

use gpuprof_model::steps::Step;
use gpuprof_model::{Durations, Floors};
use gpuprof_record::DeviceId;

use super::costs::Costs;
use super::walker::Walker;
use super::{gpu, host};
use crate::idle::Trace;
use crate::scan::Scan;

/// This many steps give a median, however long the phase.
const MOST_STEPS: usize = 101;
/// Of large steps it takes fewer, so that a thousand ranks stay quick.
const LEAST_STEPS: usize = 11;
const MOST_LAUNCHES: usize = 2_000;

/// By the steps' `phase`. Their times are on the file's clock.
pub fn measure(
    scan: &Scan,
    trace: &Trace,
    device: DeviceId,
    steps: &[Step],
) -> BTreeMap<u16, Floors> {
    // With a pause after each kernel, neither side goes at its own pace.
    if scan.samplers.iter().any(|sampler| sampler.serialized) {
        return BTreeMap::new();
    }
    let costs = Costs::of(scan, trace);
    let mut own_work = Walker::new(trace.work_lanes().filter(|lane| lane.key.device == device));
    let mut all_work = Walker::new(trace.work_lanes());
    let mut phases = BTreeMap::<u16, Vec<Measured>>::new();
    for (phase, step) in chosen(steps) {
        let ops = own_work.take(&(step.start_ns..step.end_ns.saturating_add(1)));
        let gpu = gpu::of_step(trace, step.span(), &ops);
        let host = step.host_span();
        let period_ns = host.end.saturating_sub(host.start);
        let waited_ns = host::waited_ns(trace, &costs, host.clone(), &all_work.take(&host));
        phases.entry(phase).or_default().push(Measured {
            step_ns: step.duration_ns(),
            gpu,
            host_ns: waited_ns.map_or(0, |ns| period_ns.saturating_sub(ns)),
        });
    }
    (phases.into_iter())
        .map(|(phase, steps)| (phase, floors(&steps, &costs)))
        .collect()
}

struct Measured {
    step_ns: u64,
    gpu: gpu::GpuTime,
    /// 0 where its calls have no times.
    host_ns: u64,
}

/// Spread over each phase by the golden ratio, so that no rhythm of the program's is in step with them.
fn chosen(steps: &[Step]) -> Vec<(u16, &Step)> {
    let mut positions = BTreeMap::<u16, Vec<u32>>::new();
    for (position, step) in (0..).zip(steps).filter(|(_, step)| step.summed) {
        if let Some(phase) = step.phase {
            positions.entry(phase).or_default().push(position);
        }
    }
    let mut chosen = Vec::new();
    for (phase, own) in positions {
        let launches = steps[own[0] as usize].launches.max(1) as usize;
        let most = (MOST_LAUNCHES / launches).clamp(LEAST_STEPS, MOST_STEPS);
        let pick = |turn: usize| match own.len() <= most {
            true => own[turn],
            false => own[((turn as f64 * 0.618_033_988_75).fract() * own.len() as f64) as usize],
        };
        chosen.extend((0..own.len().min(most)).map(|turn| (pick(turn), phase)));
    }
    chosen.sort_unstable();
    chosen.dedup();
    let step = |(position, phase): (u32, u16)| (phase, &steps[position as usize]);
    chosen.into_iter().map(step).collect()
}

fn floors(steps: &[Measured], costs: &Costs) -> Floors {
    let median = |of: fn(&Measured) -> u64| {
        let mut times_ns: Vec<u64> = steps.iter().map(of).collect();
        times_ns.sort_unstable();
        times_ns[(steps.len() - 1) / 2].midpoint(times_ns[steps.len() / 2])
    };
    let mut busy = Durations::default();
    steps
        .iter()
        .for_each(|own| busy.push(Some(own.gpu.busy_ns)));
    let step_ns = median(|own| own.step_ns);
    let (gpu_ns, host_ns) = (median(|own| own.gpu.floor_ns), median(|own| own.host_ns));
    // A host that keeps pace with a GPU that never runs dry is waiting for it, in a way that is not seen.
    let fills_step = |ns: u64| ns >= step_ns - step_ns / 50;
    Floors {
        gpu_ns,
        host_ns: Some(host_ns).filter(|&ns| ns > 0 && !(fills_step(gpu_ns) && fills_step(ns))),
        stalled_ns: median(|own| own.gpu.floor_ns - own.gpu.busy_ns),
        infers_waits: !costs.has_waits,
        busy,
    }
}
