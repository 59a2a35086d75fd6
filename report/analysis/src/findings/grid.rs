//! Grids with too few blocks to reach every SM.

use gpuprof_model::residency::volume;
use gpuprof_model::{Durations, KernelId, LaunchConfig};
use gpuprof_record::Device;
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{count, counted, duration, percent};
use gpuprof_terms::sum::{ratio, total};

use super::audience;
use super::finding::Finding;
use super::run::Run;

/// A shorter kernel's time is mostly that of starting it, which more blocks would not cut.
pub const TINY_NS: f64 = 10_000.0;
/// With the kernels that run beside it, a grid that reaches this much of the GPU is large enough.
const FULL_ENOUGH: f64 = 0.75;

pub fn too_small(run: &Run, id: KernelId, device: &Device) -> Option<Finding> {
    let sms = u64::from(device.sm_count);
    let reach = |config: &LaunchConfig| ratio(volume(config.grid), sms);
    let is_small = |(config, launches): &&(LaunchConfig, Durations)| {
        (1..=sms / 2).contains(&volume(config.grid))
            && reach(config) * run.overlap < FULL_ENOUGH
            && launches.mean_ns().is_some_and(|ns| ns >= TINY_NS)
    };
    let small = || run.configs(id).iter().filter(is_small);
    let (config, launches) = small().next()?;
    let at_stake_ns = total(small().map(|(config, launches)| {
        run.part_ns(launches.total_ns, 1.0 - reach(config) * run.overlap)
    }));
    let mut evidence = format!(
        "{} for {} SMs, for {} a launch",
        counted(volume(config.grid), "block"),
        count(sms),
        duration(launches.mean_ns()?.round() as u64)
    );
    if run.overlap >= 1.1 {
        evidence += &format!(
            "; {:.1} such kernels at once reach {} of the SMs",
            run.overlap,
            percent(reach(config) * run.overlap)
        );
    }
    let finding = Finding {
        kernel: Some(id),
        ..run.finding(Rule::SmallGrid, at_stake_ns, evidence + ".")
    };
    Some(audience::addressed(finding, &run.profile[id]))
}
