//! Reads the records of a completed activity buffer.

use std::ffi::{CStr, c_char};
use std::ptr;

use crate::raw::*;
use crate::{Cupti, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activity<'a> {
    Kernel(Kernel<'a>),
    /// Within one GPU, to or from the host, or between two GPUs.
    Memcpy(Memcpy),
    Memset(Memset),
    Device(Device<'a>),
    UnifiedMemory(UnifiedMemory),
    Other(ActivityKind),
}

/// When and where a piece of work ran, and which call asked for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Placement {
    pub correlation: u32,
    /// Zero, like `end_ns`, if CUPTI could not time the work.
    pub start_ns: u64,
    pub end_ns: u64,
    pub device: u32,
    pub context: u32,
    pub stream: u32,
    /// Zero, like `graph_node`, outside a graph.
    pub graph: u32,
    pub graph_node: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kernel<'a> {
    pub at: Placement,
    /// The mangled name; empty if CUPTI gave none.
    pub name: &'a CStr,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub registers_per_thread: u16,
    pub static_shared_bytes: u32,
    pub dynamic_shared_bytes: u32,
    pub local_bytes_per_thread: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Memcpy {
    pub at: Placement,
    pub kind: MemcpyKind,
    pub source: MemoryKind,
    pub destination: MemoryKind,
    pub bytes: u64,
    pub is_async: bool,
    /// The source and destination GPU of a peer-to-peer copy.
    pub peers: Option<(u32, u32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Memset {
    pub at: Placement,
    pub memory: MemoryKind,
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device<'a> {
    pub id: u32,
    pub name: &'a CStr,
    /// False for a GPU that `CUDA_VISIBLE_DEVICES` hides, whose id means nothing.
    pub visible: bool,
    /// A MIG instance's own, not its board's.
    pub uuid: [u8; 16],
    pub compute_capability: (u32, u32),
    pub sm_count: u32,
    pub clock_khz: u32,
    pub memory_bytes: u64,
    pub memory_bytes_per_s: u64,
    pub threads_per_warp: u32,
    pub max_warps_per_sm: u32,
    pub max_blocks_per_sm: u32,
    pub max_registers_per_sm: u32,
    pub max_shared_bytes_per_sm: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct UnifiedMemory {
    pub kind: UnifiedMemoryKind,
    /// Bytes for a transfer, fault groups for a GPU fault, the faulting PC for a CPU fault.
    pub value: u64,
    pub start_ns: u64,
    /// Not set for a CPU fault.
    pub end_ns: u64,
    pub address: u64,
    pub source: u32,
    pub destination: u32,
}

/// The records keep these fields under the same names but at different offsets.
macro_rules! placement {
    ($record:ident) => {
        Placement {
            correlation: $record.correlation_id,
            start_ns: $record.start,
            end_ns: $record.end,
            device: $record.device_id,
            context: $record.context_id,
            stream: $record.stream_id,
            graph: $record.graph_id,
            graph_node: $record.graph_node_id,
        }
    };
}

macro_rules! memcpy {
    ($record:ident, $peers:expr) => {
        Activity::Memcpy(Memcpy {
            at: placement!($record),
            kind: $record.copy_kind,
            source: $record.source_kind,
            destination: $record.destination_kind,
            bytes: $record.bytes,
            is_async: $record.flags & MEMCPY_ASYNC != 0,
            peers: $peers,
        })
    };
}

/// `T` is one of the records, for which any bytes are a valid value.
fn read<T: Copy>(bytes: &[u8]) -> Option<T> {
    // SAFETY: the length is checked, and the records hold only integers and raw pointers.
    (bytes.len() >= size_of::<T>()).then(|| unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}

impl<'a> Activity<'a> {
    /// Decodes the record at the start of `bytes`; `None` if it is cut short. Records hold their
    /// names by address, which `name_at` follows.
    pub fn decode(bytes: &[u8], name_at: impl Fn(*const c_char) -> &'a CStr) -> Option<Self> {
        Some(match read::<ActivityKind>(bytes)? {
            ActivityKind::KERNEL | ActivityKind::CONCURRENT_KERNEL => {
                let record: KernelRecord = read(bytes)?;
                Self::Kernel(Kernel {
                    at: placement!(record),
                    name: name_at(record.name),
                    grid: [record.grid_x, record.grid_y, record.grid_z],
                    block: [record.block_x, record.block_y, record.block_z],
                    registers_per_thread: record.registers_per_thread,
                    static_shared_bytes: record.static_shared_memory,
                    dynamic_shared_bytes: record.dynamic_shared_memory,
                    local_bytes_per_thread: record.local_memory_per_thread,
                })
            }
            ActivityKind::MEMCPY => {
                let record: MemcpyRecord = read(bytes)?;
                memcpy!(record, None)
            }
            ActivityKind::MEMCPY2 => {
                let record: PeerMemcpyRecord = read(bytes)?;
                memcpy!(
                    record,
                    Some((record.source_device_id, record.destination_device_id))
                )
            }
            ActivityKind::MEMSET => {
                let record: MemsetRecord = read(bytes)?;
                let memory =
                    u8::try_from(record.memory_kind).map_or(MemoryKind::UNKNOWN, MemoryKind);
                Self::Memset(Memset {
                    at: placement!(record),
                    memory,
                    bytes: record.bytes,
                })
            }
            ActivityKind::DEVICE => {
                let record: DeviceRecord = read(bytes)?;
                Self::Device(Device {
                    id: record.id,
                    name: name_at(record.name),
                    visible: record.is_visible != 0,
                    uuid: if record.is_mig != 0 {
                        record.mig_uuid
                    } else {
                        record.uuid
                    },
                    compute_capability: (
                        record.compute_capability_major,
                        record.compute_capability_minor,
                    ),
                    sm_count: record.sm_count,
                    clock_khz: record.clock_khz,
                    memory_bytes: record.memory_bytes,
                    memory_bytes_per_s: record.memory_bandwidth_kb_per_s.saturating_mul(1000),
                    threads_per_warp: record.threads_per_warp,
                    max_warps_per_sm: record.max_warps_per_sm,
                    max_blocks_per_sm: record.max_blocks_per_sm,
                    max_registers_per_sm: record.max_registers_per_sm,
                    max_shared_bytes_per_sm: record.max_shared_bytes_per_sm,
                })
            }
            ActivityKind::UNIFIED_MEMORY_COUNTER => {
                let record: UnifiedMemoryRecord = read(bytes)?;
                Self::UnifiedMemory(UnifiedMemory {
                    kind: record.counter_kind,
                    value: record.value,
                    start_ns: record.start,
                    end_ns: record.end,
                    address: record.address,
                    source: record.source_id,
                    destination: record.destination_id,
                })
            }
            other => Self::Other(other),
        })
    }
}

/// The records of one buffer. An error is the last item: the rest of the buffer is unreadable.
pub struct Activities<'a> {
    cupti: Cupti,
    buffer: &'a [u8],
    record: *mut u8,
    ended: bool,
}

impl Cupti {
    /// # Safety
    /// `buffer` is the used part of a buffer that this CUPTI completed in this process.
    pub unsafe fn activities<'a>(&self, buffer: &'a [u8]) -> Activities<'a> {
        Activities {
            cupti: *self,
            buffer,
            record: ptr::null_mut(),
            ended: buffer.is_empty(),
        }
    }
}

impl<'a> Activities<'a> {
    fn advance(&mut self) -> Result<Activity<'a>> {
        let start = self.buffer.as_ptr().cast_mut();
        // SAFETY: CUPTI only reads the buffer, and `record` is null or its own last answer.
        unsafe {
            self.cupti
                .table
                .cuptiActivityGetNextRecord(start, self.buffer.len(), &mut self.record)
        }?;
        let name_at = |name: *const c_char| {
            if name.is_null() {
                c""
            } else {
                // SAFETY: CUPTI shares one copy of each name between records, and keeps it.
                unsafe { CStr::from_ptr(name) }
            }
        };
        self.buffer
            .get(self.record.addr().wrapping_sub(start.addr())..)
            .and_then(|bytes| Activity::decode(bytes, name_at))
            .ok_or(Error {
                call: "cuptiActivityGetNextRecord",
                status: Status::PARAMETER_SIZE_NOT_SUFFICIENT,
            })
    }
}

impl<'a> Iterator for Activities<'a> {
    type Item = Result<Activity<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ended {
            return None;
        }
        let item = self.advance();
        self.ended = item.is_err();
        match item {
            // NVIDIA's own loop ends at either: the second is a record that was never completed.
            Err(Error {
                status: Status::MAX_LIMIT_REACHED | Status::INVALID_KIND,
                ..
            }) => None,
            item => Some(item),
        }
    }
}
