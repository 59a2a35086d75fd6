//! Kernels that leave an SM too few warps to hide their waits.

use gpuprof_model::residency::{Limit, Residency};
use gpuprof_model::{KernelId, LaunchConfig, Samples};
use gpuprof_record::Device;
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{bytes, percent};

use super::audience;
use super::finding::Finding;
use super::run::Run;
use super::stalls::is_warp_specialized;
use crate::character::limiter;

const LOW_OCCUPANCY: f64 = 0.34;
/// More warps help only a kernel that mostly waits for results.
const LEAST_WAITING: f64 = 0.5;
/// Shared memory is advised in such steps.
const STEP_BYTES: usize = 1000;

pub fn low(run: &Run, id: KernelId, device: &Device) -> Option<Finding> {
    let kernel = &run.profile[id];
    let (config, launches) = run.configs(id).first()?;
    let residency = Residency::of(config, device)?;
    let waiting: Samples = (["long_scoreboard", "short_scoreboard", "wait"].iter())
        .map(|reason| kernel.stalls.of(reason))
        .sum();
    let waiting = waiting.share_of(kernel.samples());
    // A grid that is resident all at once has no more blocks to add.
    if residency.occupancy() > LOW_OCCUPANCY
        || waiting.low < LEAST_WAITING
        || residency.waves() <= 1.0
        || is_warp_specialized(kernel)
    {
        return None;
    }
    let evidence = format!(
        "With {}, an SM holds at most {} of {} warps, and {} of samples wait for a result.",
        limiter(config, residency.limit),
        residency.warps(),
        residency.max_warps,
        percent(waiting.value)
    );
    let at_stake_ns = run.part_ns(
        launches.total_ns,
        waiting.value * (1.0 - residency.occupancy()),
    );
    let finding = Finding {
        kernel: Some(id),
        advice: advice(config, device, residency),
        ..run.finding(Rule::LowOccupancy, at_stake_ns, evidence)
    };
    Some(audience::addressed(finding, kernel))
}

fn advice(config: &LaunchConfig, device: &Device, now: Residency) -> String {
    let gain = |config: LaunchConfig| {
        let warps = Residency::of(&config, device)?.warps();
        (warps > now.warps()).then_some((config, warps))
    };
    match now.limit {
        Limit::Warps | Limit::Blocks => Rule::LowOccupancy.advice().into(),
        Limit::Registers => {
            let mut fewer = (1..config.registers).rev().map(|registers| LaunchConfig {
                registers,
                ..*config
            });
            match fewer.find_map(gain) {
                Some((config, warps)) => format!(
                    "At {} registers it would hold {warps}: keep fewer values live, or set __launch_bounds__ and watch for spills.",
                    config.registers
                ),
                None => "Shared memory allows no more blocks either: use smaller tiles.".into(),
            }
        }
        Limit::SharedMemory => {
            let less = (0..config.shared_bytes).step_by(STEP_BYTES).rev();
            match less
                .map(|shared_bytes| LaunchConfig {
                    shared_bytes,
                    ..*config
                })
                .find_map(gain)
            {
                Some((config, warps)) => format!(
                    "At {} it would hold {warps}: use smaller tiles, or share one tile among more threads.",
                    bytes(config.shared_bytes.into())
                ),
                None => "Use smaller tiles, or share one tile among more threads.".into(),
            }
        }
    }
}
