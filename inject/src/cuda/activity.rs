//! Turns the activity records that CUPTI hands back into [`GpuWork`].

use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cupti_sys::raw::UnifiedMemoryKind;
use cupti_sys::{Activity, MemcpyKind, MemoryKind, Placement};
use gpuprof_process::{Aside, census};
use gpuprof_record::{Device, DeviceId, Direction, Kernel, NameId, Notice, Shape, Work, limits};
use gpuprof_writer::events::{Event, GpuWork, SymbolHash};
use rustc_hash::FxHashMap;

use super::state::Cuda;
use super::thread;

/// How long CUPTI's own thread, or the poller, waits for a writer that is behind.
const WRITER_GRACE: Duration = Duration::from_millis(500);

/// # Safety
/// `buffer` is the used part of a completed buffer.
pub unsafe fn hand_over(aside: Aside, cuda: &Cuda, buffer: &[u8]) {
    // SAFETY: the caller vouches for the buffer.
    let (work, queues) = (unsafe { decode(cuda, buffer) }, &cuda.recorder.inbox.queues);
    let mut grace = Duration::ZERO;
    if thread::existing().is_none() {
        // A thread that delivers records but makes no CUDA call is CUPTI's, and there because of us.
        census::count_as_ours();
        grace = WRITER_GRACE;
    }
    if aside.wait_until(grace, || queues.has_room()) {
        return queues.send(Event::Work(work));
    }
    let kernels = work
        .iter()
        .filter(|work| matches!(work.shape.work, Work::Kernel(_)))
        .count();
    let losses = &cuda.recorder.outbox.losses;
    losses.kernels.fetch_add(kernels as u64, Relaxed);
    losses
        .transfers
        .fetch_add((work.len() - kernels) as u64, Relaxed);
}

/// # Safety
/// `buffer` is the used part of a completed buffer.
unsafe fn decode(cuda: &Cuda, buffer: &[u8]) -> Vec<GpuWork> {
    let outbox = cuda.recorder.outbox;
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
            Ok(Activity::Device(device)) if device.visible => cuda.devices.push(describe(&device)),
            Ok(Activity::Device(_) | Activity::Other(_)) => {}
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
