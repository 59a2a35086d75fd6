//! A phase's outliers, and the work that grew in each.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::steps::Step;
use gpuprof_record::{NameId, Work};

use super::timing::durations;
use crate::loops::{Growth, Sums, median};
use crate::tables::Tables;

/// A slow step takes this many medians, and is this many median deviations and nanoseconds above one.
const LEAST_FACTOR: f64 = 1.5;
const LEAST_DEVIATIONS: u64 = 8;
const LEAST_EXCESS_NS: u64 = 50_000;

/// Their positions, slowest first. Those that mostly compiled are taken out of the sums.
pub fn outliers(
    steps: &mut [Step],
    phase: u16,
    median_ns: u64,
    compiling: &Intervals,
) -> Vec<usize> {
    let mut deviations: Vec<u64> = durations(steps, phase)
        .map(|ns| ns.abs_diff(median_ns))
        .collect();
    let Some(deviation_ns) = median(&mut deviations).filter(|_| deviations.len() >= 3) else {
        return Vec::new();
    };
    let excess_ns = deviation_ns
        .saturating_mul(LEAST_DEVIATIONS)
        .max(LEAST_EXCESS_NS);
    let least_ns = median_ns
        .saturating_add(excess_ns)
        .max((median_ns as f64 * LEAST_FACTOR) as u64);
    let mut slow = Vec::new();
    for (at, step) in steps.iter_mut().enumerate() {
        if step.phase == Some(phase) && step.timed && step.duration_ns() > least_ns {
            step.summed =
                compiling.total_within_ns(step.span()) < (step.duration_ns() - median_ns) / 2;
            slow.push(at);
        }
    }
    slow.sort_by_key(|&at| Reverse(steps[at].duration_ns()));
    slow
}

/// What a user would call one thing, whatever its size.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Thing {
    Kernel(NameId),
    Copy(gpuprof_record::Direction),
    Memset,
    Migration,
}

/// `phase` has the sums of `steps` steps, among them `own` if `is_summed`.
pub fn growth(
    tables: &Tables,
    own: &Sums,
    is_summed: bool,
    phase: &Sums,
    steps: u64,
) -> Option<Growth> {
    let thing = |shape| {
        Some(match tables.shapes.get(&shape)?.work {
            Work::Kernel(kernel) => Thing::Kernel(kernel.symbol),
            Work::Copy { direction, .. } => Thing::Copy(direction),
            Work::Memset { .. } => Thing::Memset,
            Work::Migration { .. } => Thing::Migration,
        })
    };
    // Times and counts, in this step and in a usual one.
    let mut slots = BTreeMap::<_, [[f64; 2]; 2]>::new();
    let others = (steps - u64::from(is_summed)).max(1) as f64;
    for (sums, weights) in [
        (own, [1.0, -f64::from(is_summed) / others]),
        (phase, [0.0, 1.0 / others]),
    ] {
        for (key, durations) in &sums.work {
            for (sum, weight) in slots.entry(*key).or_default().iter_mut().zip(weights) {
                *sum = [
                    sum[0] + durations.total_ns as f64 * weight,
                    sum[1] + durations.count as f64 * weight,
                ];
            }
        }
    }
    let grew = |[own, usual]: &[[f64; 2]; 2]| (own[0] - usual[0]) as i64;
    let mut things = BTreeMap::<_, [[f64; 2]; 2]>::new();
    for (&(shape, _), figures) in &slots {
        let sums = things.entry(thing(shape)).or_default();
        (sums
            .as_flattened_mut()
            .iter_mut()
            .zip(figures.as_flattened()))
        .for_each(|(sum, own)| *sum += own);
    }
    let (most, [own, usual]) = things
        .into_iter()
        .max_by_key(|(_, figures)| grew(figures))?;
    let within = slots.iter().filter(|((shape, _), _)| thing(*shape) == most);
    let (&(shape, site), _) = within.max_by_key(|(_, figures)| grew(figures))?;
    Some(Growth {
        shape,
        site,
        time_ns: own[0] as u64,
        usual_ns: usual[0].round() as u64,
        count: own[1] as u64,
        usual_count: usual[1].max(0.0),
    })
}
