//! Kernels that leave an SM too few warps to hide their waits.

use gpuprof_model::{KernelId, LaunchConfig, Samples};
use gpuprof_record::Device;
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{bytes, counted, percent};
use gpuprof_terms::sum::ratio;

use super::finding::Finding;
use super::grid::volume;
use super::run::Run;
use super::stalls::is_warp_specialized;

const LOW_OCCUPANCY: f64 = 0.34;
/// More warps help only a kernel that mostly waits for results.
const LEAST_WAITING: f64 = 0.5;

const WARP_THREADS: u64 = 32;
/// An SM's registers are split over its four schedulers, and handed out to warps in such units.
const SCHEDULERS: u64 = 4;
const REGISTER_UNIT: u64 = 256;
const SHARED_UNIT_BYTES: u64 = 128;
/// What the driver keeps of each block's shared memory, from compute capability 8.0.
const RESERVED_SHARED_BYTES: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Limit {
    BlockSize,
    Registers,
    SharedMemory,
}

/// How many blocks an SM can hold, and what limits that. `None` where the figures cannot be right.
fn resident_blocks(config: &LaunchConfig, warps: u64, device: &Device) -> Option<(u64, Limit)> {
    let by_size = u64::from(device.max_warps_per_sm)
        .checked_div(warps)?
        .min(device.max_blocks_per_sm.into());
    let warp_registers =
        (u64::from(config.registers) * WARP_THREADS).next_multiple_of(REGISTER_UNIT);
    let by_registers =
        (u64::from(device.registers_per_sm) / SCHEDULERS).checked_div(warp_registers)? * SCHEDULERS
            / warps;
    let reserved = if device.compute_capability.0 >= 8 {
        RESERVED_SHARED_BYTES
    } else {
        0
    };
    let block_bytes =
        (u64::from(config.shared_bytes) + reserved).next_multiple_of(SHARED_UNIT_BYTES);
    let by_shared = u64::from(device.shared_bytes_per_sm)
        .checked_div(block_bytes)
        .unwrap_or(u64::MAX);
    let limits = [
        (by_size, Limit::BlockSize),
        (by_registers, Limit::Registers),
        (by_shared, Limit::SharedMemory),
    ];
    limits.into_iter().min().filter(|&(blocks, _)| blocks > 0)
}

pub fn low(run: &Run, id: KernelId, device: &Device) -> Option<Finding> {
    let kernel = &run.profile[id];
    let (config, launches) = kernel.configs.first()?;
    let threads = volume(config.block);
    let warps = threads.div_ceil(WARP_THREADS);
    let (blocks, limit) = resident_blocks(config, warps, device)?;
    let occupancy = ratio(blocks * warps, device.max_warps_per_sm.into());
    let reasons = ["long_scoreboard", "short_scoreboard", "wait"];
    let waiting = reasons
        .iter()
        .map(|reason| kernel.stalls.of(reason))
        .sum::<Samples>()
        .share_of(kernel.samples());
    // A grid that is resident all at once has no more blocks to add.
    let has_more_blocks = volume(config.grid) > blocks * u64::from(device.sm_count);
    if occupancy > LOW_OCCUPANCY
        || waiting.low < LEAST_WAITING
        || !has_more_blocks
        || is_warp_specialized(kernel)
    {
        return None;
    }
    let (cause, advice) = match limit {
        Limit::BlockSize => (
            format!("blocks of {}", counted(threads, "thread")),
            Rule::LowOccupancy.advice(),
        ),
        Limit::Registers => (
            format!("{} registers a thread", config.registers),
            "Keep fewer values live, or cap the registers with __launch_bounds__ and watch for spills.",
        ),
        Limit::SharedMemory => (
            format!(
                "{} of shared memory a block",
                bytes(config.shared_bytes.into())
            ),
            "Use smaller tiles, or share one tile among more threads.",
        ),
    };
    let evidence = format!(
        "With {cause}, an SM holds at most {} of {} warps, and {} of samples wait for a result.",
        blocks * warps,
        device.max_warps_per_sm,
        percent(waiting.value)
    );
    let at_stake_ns = run.part_ns(launches.total_ns, waiting.value * (1.0 - occupancy));
    Some(Finding {
        kernel: Some(id),
        advice: advice.into(),
        ..run.finding(Rule::LowOccupancy, at_stake_ns, evidence)
    })
}
