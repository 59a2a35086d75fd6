//! What runs on the device.

use crate::cubin::Code;
use crate::settings::SETTINGS;

const COPY_LATENCY_NS: u64 = 1000;
const COPY_BYTES_PER_NS: u64 = 25;

#[derive(Clone, Copy, PartialEq)]
pub enum MemoryKind {
    Pageable = 1,
    Pinned = 2,
    Device = 3,
    Managed = 5,
}

#[derive(Clone, Copy)]
pub enum Work {
    Kernel {
        code: &'static Code,
        grid: [u32; 3],
        block: [u32; 3],
        shared_bytes: u32,
    },
    Copy {
        bytes: u64,
        from: MemoryKind,
        to: MemoryKind,
    },
    /// Each end is a device and a context id.
    PeerCopy {
        bytes: u64,
        from: [u32; 2],
        to: [u32; 2],
    },
    Fill {
        bytes: u64,
        value: u32,
    },
    Migration {
        bytes: u64,
        address: u64,
    },
}

pub fn blocks(grid: [u32; 3]) -> u64 {
    grid.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Work {
    pub fn duration_ns(&self) -> u64 {
        match *self {
            Self::Kernel { grid, .. } => blocks(grid).saturating_mul(SETTINGS.block_ns),
            Self::Copy { bytes, .. }
            | Self::PeerCopy { bytes, .. }
            | Self::Fill { bytes, .. }
            | Self::Migration { bytes, .. } => COPY_LATENCY_NS + bytes / COPY_BYTES_PER_NS,
        }
    }
}

/// Work with its place and time.
#[derive(Clone, Copy)]
pub struct Run {
    pub work: Work,
    pub start_ns: u64,
    pub end_ns: u64,
    pub device: u32,
    pub context_id: u32,
    pub stream_id: u32,
    pub correlation: u32,
    /// The graph's id is the upper half. Zero outside graphs.
    pub node_id: u64,
}
