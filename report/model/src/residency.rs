//! How many of a launch's blocks an SM can hold.

use gpuprof_record::Device;

use crate::kernel::LaunchConfig;
use crate::profile::Profile;
use crate::work::Work;

const WARP_THREADS: u64 = 32;
/// An SM's registers are split over its schedulers, and handed out to warps in such units.
pub const SCHEDULERS: u64 = 4;
const REGISTER_UNIT: u64 = 256;
/// What the driver keeps of each block's shared memory, from compute capability 8.0.
const RESERVED_SHARED_BYTES: u64 = 1024;

/// Of two that allow equally many blocks, the earlier is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    /// The SM has no warps left for another block.
    Warps,
    /// It takes no more blocks, however small.
    Blocks,
    Registers,
    SharedMemory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Residency {
    /// At most, on one SM. Never zero, like the others.
    pub blocks: u64,
    pub limit: Limit,
    pub warps_per_block: u64,
    pub max_warps: u64,
    pub sms: u64,
    pub grid_blocks: u64,
}

pub fn volume(size: [u32; 3]) -> u64 {
    size.iter().fold(1, |product: u64, &extent| {
        product.saturating_mul(extent.into())
    })
}

impl Residency {
    /// `None` where the figures cannot be right.
    pub fn of(config: &LaunchConfig, device: &Device) -> Option<Self> {
        let warps = volume(config.block).div_ceil(WARP_THREADS);
        let by_warps = u64::from(device.max_warps_per_sm).checked_div(warps)?;
        let warp_registers =
            (u64::from(config.registers) * WARP_THREADS).next_multiple_of(REGISTER_UNIT);
        let scheduler_warps =
            (u64::from(device.registers_per_sm) / SCHEDULERS).checked_div(warp_registers)?;
        let (reserved, unit) = match device.compute_capability.0 {
            8.. => (RESERVED_SHARED_BYTES, 128),
            _ => (0, 256),
        };
        let block_bytes = (u64::from(config.shared_bytes) + reserved).next_multiple_of(unit);
        let by_shared = u64::from(device.shared_bytes_per_sm).checked_div(block_bytes);
        let limits = [
            (by_warps, Limit::Warps),
            (device.max_blocks_per_sm.into(), Limit::Blocks),
            (scheduler_warps * SCHEDULERS / warps, Limit::Registers),
            (by_shared.unwrap_or(u64::MAX), Limit::SharedMemory),
        ];
        let (blocks, limit) = limits.into_iter().min()?;
        let (sms, grid_blocks) = (device.sm_count.into(), volume(config.grid));
        (blocks > 0 && sms > 0 && grid_blocks > 0).then_some(Self {
            blocks,
            limit,
            warps_per_block: warps,
            max_warps: device.max_warps_per_sm.into(),
            sms,
            grid_blocks,
        })
    }

    pub fn warps(&self) -> u64 {
        self.blocks * self.warps_per_block
    }

    pub fn occupancy(&self) -> f64 {
        self.warps() as f64 / self.max_warps as f64
    }

    /// The most that an SM gets from this grid.
    pub fn launched_warps(&self) -> u64 {
        self.blocks.min(self.grid_blocks.div_ceil(self.sms)) * self.warps_per_block
    }

    /// How many blocks the GPU holds at once.
    pub fn wave_blocks(&self) -> u64 {
        self.blocks * self.sms
    }

    pub fn waves(&self) -> f64 {
        self.grid_blocks as f64 / self.wave_blocks() as f64
    }

    /// The blocks of the last wave, which may be a full one.
    pub fn tail_blocks(&self) -> u64 {
        (self.grid_blocks - 1) % self.wave_blocks() + 1
    }

    /// The part of the SMs' time in which some have run out of blocks, if all blocks take equally long.
    pub fn tail_idle(&self) -> f64 {
        let turns = self.grid_blocks.div_ceil(self.sms) as f64;
        1.0 - self.grid_blocks as f64 / (turns * self.sms as f64)
    }
}

/// By `KernelId::index`: the first GPU that ran each kernel.
pub fn devices(profile: &Profile) -> Vec<Option<&Device>> {
    let mut devices = vec![None; profile.kernels.len()];
    for shape in profile.work.iter().map(|work| &profile[work.shape]) {
        if let Work::Kernel(id, _) = shape.work {
            devices[id.index()].get_or_insert(&profile[shape.gpu].device);
        }
    }
    devices
}
