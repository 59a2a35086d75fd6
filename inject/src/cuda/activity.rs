//! Lends CUPTI buffers, and turns the records that come back into [`GpuWork`].

use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam_queue::ArrayQueue;
use cupti_sys::raw::UnifiedMemoryKind;
use cupti_sys::{Activity, ActivityKind, Context, Cupti, MemcpyKind, MemoryKind, Placement};
use gpuprof_record::{
    Device, DeviceId, Direction, Kernel, NameId, Notice, Record, Shape, Work, limits,
};
use rustc_hash::FxHashMap;

use super::{Cuda, thread};
use crate::events::{Event, GpuWork, SymbolHash};
use crate::{clock, guard};

/// About 4,500 kernels. On a busy GPU a buffer is delivered only when it is full.
const BUFFER_WORDS: usize = (1 << 20) / size_of::<u64>();
const SPARE_BUFFERS: usize = 8;
/// How long CUPTI's own thread, or the poller, waits for a writer that is behind.
const WRITER_GRACE: Duration = Duration::from_millis(500);

type Buffer = Box<[u64; BUFFER_WORDS]>;

/// Returned buffers, since the launching thread is the one that asks for the next.
pub struct Buffers(ArrayQueue<Buffer>);

impl Default for Buffers {
    fn default() -> Self {
        Self(ArrayQueue::new(SPARE_BUFFERS))
    }
}

pub fn register(cupti: Cupti) -> cupti_sys::Result<()> {
    extern "C" fn now_ns() -> u64 {
        clock::now_ns()
    }
    cupti.register_clock(now_ns)?;
    // SAFETY: a lent buffer is leaked until it comes back.
    unsafe { cupti.register_buffers(lend, take_back) }
}

pub fn describe_devices(cupti: Cupti) {
    cupti.enable_activity(ActivityKind::DEVICE).ok();
}

pub fn trace(cupti: Cupti, on: bool) -> cupti_sys::Result<()> {
    let kinds = [
        ActivityKind::CONCURRENT_KERNEL,
        ActivityKind::MEMCPY,
        ActivityKind::MEMCPY2,
        ActivityKind::MEMSET,
    ];
    kinds.into_iter().try_for_each(|kind| {
        if on {
            cupti.enable_activity(kind)
        } else {
            cupti.disable_activity(kind).or(Ok(()))
        }
    })
}

pub fn trace_migrations(cupti: Cupti) -> cupti_sys::Result<()> {
    cupti.configure_unified_memory(&[
        UnifiedMemoryKind::BYTES_TRANSFER_HTOD,
        UnifiedMemoryKind::BYTES_TRANSFER_DTOH,
        UnifiedMemoryKind::BYTES_TRANSFER_DTOD,
    ])?;
    cupti.enable_activity(ActivityKind::UNIFIED_MEMORY_COUNTER)
}

unsafe extern "C" fn lend(buffer: *mut *mut u8, size: *mut usize, max_records: *mut usize) {
    let spare = || super::existing().and_then(|cuda| cuda.buffers.0.pop());
    let lent = guard::catch(|| spare().or_else(|| vec![0; BUFFER_WORDS].try_into().ok())).flatten();
    // SAFETY: CUPTI passes three valid outputs.
    unsafe {
        *size = lent.as_ref().map_or(0, |lent| size_of_val(&**lent));
        *buffer = lent.map_or(std::ptr::null_mut(), |lent| Box::into_raw(lent).cast());
        *max_records = 0;
    }
}

unsafe extern "C" fn take_back(
    context: Context,
    stream: u32,
    buffer: *mut u8,
    _size: usize,
    used: usize,
) {
    guard::catch(|| {
        let Some(cuda) = super::existing() else {
            return;
        };
        let dropped = cuda.cupti.dropped_records(context, stream).unwrap_or(0);
        cuda.session
            .process
            .outbox
            .losses
            .dropped_by_cupti
            .fetch_add(dropped, Relaxed);
        if buffer.is_null() {
            return;
        }
        // SAFETY: this is a buffer from `lend`, of which CUPTI has filled the first `used` bytes.
        unsafe {
            hand_over(cuda, decode(cuda, std::slice::from_raw_parts(buffer, used)));
            cuda.buffers.0.push(Box::from_raw(buffer.cast())).ok();
        }
    });
}

fn hand_over(cuda: &Cuda, work: Vec<GpuWork>) {
    let session = cuda.session;
    let on_program_thread = thread::existing().is_some() && !thread::is_exiting_thread();
    if clock::wait_until(
        if on_program_thread {
            Duration::ZERO
        } else {
            WRITER_GRACE
        },
        || session.queues.has_room(),
    ) {
        return session.queues.send(Event::Work(work));
    }
    let kernels = work
        .iter()
        .filter(|work| matches!(work.shape.work, Work::Kernel(_)))
        .count();
    let losses = &session.process.outbox.losses;
    losses.kernels.fetch_add(kernels as u64, Relaxed);
    losses
        .transfers
        .fetch_add((work.len() - kernels) as u64, Relaxed);
}

/// # Safety
/// `buffer` is the used part of a completed buffer.
unsafe fn decode(cuda: &Cuda, buffer: &[u8]) -> Vec<GpuWork> {
    let outbox = cuda.session.process.outbox;
    // CUPTI shares one copy of each name between records.
    let mut names: FxHashMap<*const c_char, (NameId, SymbolHash)> = FxHashMap::default();
    let mut name = |text: &CStr| {
        *names.entry(text.as_ptr()).or_insert_with(|| {
            (
                outbox.name(text.to_bytes()),
                SymbolHash::of(text.to_bytes()),
            )
        })
    };
    let mut work = Vec::with_capacity(buffer.len() / 200);
    // SAFETY: the caller vouches for the buffer.
    for activity in unsafe { cuda.cupti.activities(buffer) } {
        match activity {
            Ok(Activity::Kernel(kernel)) => {
                let (symbol, hash) = name(kernel.name);
                let shape = Kernel {
                    symbol,
                    build: None,
                    grid: kernel.grid,
                    block: kernel.block,
                    registers: kernel.registers_per_thread.into(),
                    shared_bytes: kernel
                        .static_shared_bytes
                        .saturating_add(kernel.dynamic_shared_bytes),
                    local_bytes_per_thread: kernel.local_bytes_per_thread,
                    in_graph: kernel.at.graph != 0,
                };
                work.push(GpuWork {
                    symbol: hash,
                    ..placed(kernel.at, Work::Kernel(shape))
                });
            }
            Ok(Activity::Memcpy(copy)) => {
                let pageable = [copy.source, copy.destination].contains(&MemoryKind::PAGEABLE);
                work.push(placed(
                    copy.at,
                    Work::Copy {
                        direction: direction_of(copy.kind),
                        pageable,
                        bytes: copy.bytes,
                    },
                ));
            }
            Ok(Activity::Memset(memset)) => work.push(placed(
                memset.at,
                Work::Memset {
                    bytes: memset.bytes,
                },
            )),
            Ok(Activity::UnifiedMemory(counter)) => work.extend(migration(&counter)),
            Ok(Activity::Device(device)) => outbox.send(Record::Device(describe(&device))),
            Ok(Activity::Other(_)) => {}
            Err(error) => outbox.note(Notice::InternalError {
                what: format!("the end of an activity buffer was unreadable: {error}"),
            }),
        }
    }
    work
}

fn placed(at: Placement, work: Work) -> GpuWork {
    let Placement {
        start_ns,
        end_ns,
        correlation,
        graph_node,
        stream,
        ..
    } = at;
    GpuWork {
        shape: Shape {
            device: DeviceId(at.device),
            stream,
            work,
        },
        start_ns,
        end_ns,
        correlation,
        graph_node,
        symbol: SymbolHash::default(),
    }
}

fn direction_of(kind: MemcpyKind) -> Direction {
    match kind {
        MemcpyKind::HTOD | MemcpyKind::HTOA => Direction::HostToDevice,
        MemcpyKind::DTOH | MemcpyKind::ATOH => Direction::DeviceToHost,
        MemcpyKind::DTOD | MemcpyKind::ATOA | MemcpyKind::ATOD | MemcpyKind::DTOA => {
            Direction::DeviceToDevice
        }
        MemcpyKind::PTOP => Direction::PeerToPeer,
        MemcpyKind::HTOH => Direction::HostToHost,
        _ => Direction::Unknown,
    }
}

fn migration(counter: &cupti_sys::UnifiedMemory) -> Option<GpuWork> {
    let (direction, device) = match counter.kind {
        UnifiedMemoryKind::BYTES_TRANSFER_HTOD => (Direction::HostToDevice, counter.destination),
        UnifiedMemoryKind::BYTES_TRANSFER_DTOH => (Direction::DeviceToHost, counter.source),
        UnifiedMemoryKind::BYTES_TRANSFER_DTOD => (Direction::PeerToPeer, counter.destination),
        _ => return None,
    };
    let at = Placement {
        correlation: 0,
        start_ns: counter.start_ns,
        end_ns: counter.end_ns,
        device,
        context: 0,
        stream: 0,
        graph: 0,
        graph_node: 0,
    };
    Some(placed(
        at,
        Work::Migration {
            direction,
            bytes: counter.value,
        },
    ))
}

fn describe(device: &cupti_sys::Device) -> Device {
    Device {
        id: DeviceId(device.id),
        name: limits::name_text(device.name.to_bytes()),
        uuid: device.uuid,
        compute_capability: device.compute_capability,
        sm_count: device.sm_count,
        clock_khz: device.clock_khz,
        memory_bytes: device.memory_bytes,
        memory_bandwidth_kb_per_s: device.memory_bytes_per_s / 1000,
        max_warps_per_sm: device.max_warps_per_sm,
        max_blocks_per_sm: device.max_blocks_per_sm,
        registers_per_sm: device.max_registers_per_sm,
        shared_bytes_per_sm: device.max_shared_bytes_per_sm,
    }
}
