//! GPU operations, and the calls that caused them.

use gpuprof_record::{CallKind, Direction, ThreadId};

use crate::durations::Durations;
use crate::ids::{GpuId, KernelId, ProcessId, RangeId, ShapeId, SiteId, StackId, Text};
use crate::kernel::LaunchConfig;

/// What many GPU operations have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub gpu: GpuId,
    /// Numbered within a process.
    pub stream: u32,
    pub work: Work,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Kernel(KernelId, LaunchConfig),
    Transfer(Transfer, /** Bytes. */ u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Transfer {
    Copy {
        direction: Direction,
        pageable: bool,
    },
    Memset,
    /// Unified memory moved by the driver.
    Migration {
        direction: Direction,
    },
}

impl Transfer {
    /// A copy from one GPU to another, which is communication.
    pub fn is_between_gpus(self) -> bool {
        matches!(self, Self::Copy { direction, .. } if direction == Direction::PeerToPeer)
    }

    pub fn describe(self) -> String {
        let way = |direction| match direction {
            Direction::HostToDevice => " host to device",
            Direction::DeviceToHost => " device to host",
            Direction::DeviceToDevice => " device to device",
            Direction::PeerToPeer => " peer to peer",
            Direction::HostToHost => " host to host",
            Direction::Unknown => "",
        };
        match self {
            Self::Copy {
                direction,
                pageable: false,
            } => format!("copy{}", way(direction)),
            Self::Copy {
                direction,
                pageable: true,
            } => format!("copy{}, pageable", way(direction)),
            Self::Memset => "memset".into(),
            Self::Migration { direction } => format!("migration{}", way(direction)),
        }
    }
}

/// The operations of one shape from one site.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkTotal {
    pub process: ProcessId,
    pub shape: ShapeId,
    /// `None` when the call was not seen.
    pub site: Option<SiteId>,
    pub durations: Durations,
}

/// Where driver calls come from, and the host time that they took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub process: ProcessId,
    pub thread: ThreadId,
    /// The driver function.
    pub api: Text,
    pub kind: CallKind,
    pub stack: Option<StackId>,
    /// The innermost open NVTX range.
    pub range: Option<RangeId>,
    /// The innermost of that and the ranges around it that another thread began.
    pub foreign_range: Option<RangeId>,
    /// For work in a graph: the stack that captured its node.
    pub captured_by: Option<StackId>,
    /// The innermost range at that capture. Only `--pytorch` records it.
    pub captured_in: Option<RangeId>,
    pub calls: u64,
    pub host_ns: u64,
}
