//! The kernels of a step.

use std::cmp::Reverse;

use gpuprof_model::steps::Phase;
use gpuprof_model::{Durations, KernelId, LaunchConfig, Profile};
use gpuprof_report_types::PhaseKernel;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{ratio, total};

use crate::work::configs;

pub fn rows(profile: &Profile, phase: &Phase) -> Vec<PhaseKernel> {
    let (mut kernels, (work, steps)) = (Vec::new(), phase.whole_work());
    for (position, configs) in configs(profile, &work).into_iter().enumerate() {
        let mut launches = Durations::default();
        configs.iter().for_each(|(_, own)| launches.merge(own));
        kernels.extend((!configs.is_empty()).then_some((
            KernelId::at(position),
            launches,
            configs,
        )));
    }
    kernels.order_by_key(|(_, launches, _)| Reverse(launches.total_ns));
    let all_ns = total(kernels.iter().map(|(_, launches, _)| launches.total_ns));
    let mut after_ns = all_ns;
    let row = |(id, launches, configs): (KernelId, Durations, Vec<(LaunchConfig, Durations)>)| {
        let (kernel, main) = (&profile[id], configs[0].0);
        let varies = |differs: fn(&LaunchConfig, &LaunchConfig) -> bool| {
            configs.iter().any(|(own, _)| differs(own, &main))
        };
        after_ns = after_ns.saturating_sub(launches.total_ns);
        PhaseKernel {
            id: kernel.id.clone(),
            name: kernel.name.clone(),
            time_per_step_ns: launches.total_ns / steps,
            share: ratio(launches.total_ns, all_ns),
            share_after: ratio(after_ns, all_ns),
            launches_per_step: (ratio(launches.count, steps) * 100.0).round().max(1.0) / 100.0,
            mean_ns: ratio(launches.total_ns, launches.count),
            grid: main.grid,
            block: main.block,
            registers: main.registers,
            grid_varies: varies(|a, b| a.grid != b.grid),
            block_varies: varies(|a, b| a.block != b.block),
            registers_vary: varies(|a, b| a.registers != b.registers),
            debug_info: kernel.debug_info,
            communication: kernel.is_communication(),
        }
    };
    kernels.into_iter().map(row).collect()
}
