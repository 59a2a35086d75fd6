//! Brings each host's GPUs and idle time into the model.

use std::collections::BTreeMap;

use gpuprof_model::{Activity, Gap, GpuId, IdleRow, ProcessId, Profile};
use gpuprof_terms::sum;

use super::host::Host;
use crate::idle::{Culprit, GpuKey};

/// GPUs by their host's position and their key.
pub type GpuIds = BTreeMap<(usize, GpuKey), GpuId>;

/// `process_ids` are by the positions of host and scan. Every process with GPU work has one.
pub fn add_idle(
    profile: &mut Profile,
    hosts: &[Host],
    gpu_ids: &GpuIds,
    process_ids: &BTreeMap<(usize, usize), ProcessId>,
) {
    let mut rows: BTreeMap<_, u64> = BTreeMap::new();
    for (host, blame) in hosts
        .iter()
        .enumerate()
        .flat_map(|(index, host)| host.gpus.iter().map(move |blame| (index, blame)))
    {
        let Some(&id) = gpu_ids.get(&(host, blame.gpu)) else {
            continue;
        };
        let Profile {
            processes, gpus, ..
        } = profile;
        let named = |culprit: Culprit| {
            let process = process_ids[&(host, culprit.process)];
            (
                process,
                culprit
                    .stack
                    .and_then(|stack| processes[process.index()].key.stacks.get(&stack).copied()),
            )
        };
        for &(culprit, ns) in &blame.rows {
            sum::add(
                rows.entry((culprit.cause, named(culprit).1)).or_default(),
                ns,
            );
        }
        let gpu = &mut gpus[id.index()];
        let shift = processes[gpu.processes[0].index()].key.shift;
        gpu.observed = blame.observed.shifted(|ns| shift.apply(ns));
        gpu.usage = blame.usage;
        gpu.activity = Activity {
            start_ns: shift.apply(blame.activity.start_ns),
            ..blame.activity.clone()
        };
        gpu.longest_gaps = (blame.longest_gaps.iter())
            .map(|gap| {
                let (process, stack) = named(gap.culprit);
                Gap {
                    start_ns: shift.apply(gap.start_ns),
                    duration_ns: gap.duration_ns,
                    for_host_ns: gap.for_host_ns,
                    process,
                    cause: gap.culprit.cause,
                    stack,
                }
            })
            .collect();
    }
    profile.idle = IdleRow::longest_first(rows);
}
