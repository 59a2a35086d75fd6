//! Allocating and freeing. Pages that are never touched cost the host nothing.

use super::call::OutHandle;
use super::memory::kind_of;
use super::{device, graph};
use crate::caller;
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::gpu::{Allocation, Backing, Gpu, gpu};
use crate::handles::Handle;
use crate::hardware::MEMORY_BYTES;
use crate::settings::SETTINGS;
use crate::work::MemoryKind;

pub const OUT_OF_MEMORY: i32 = 2;
const ALREADY_REGISTERED: i32 = 712;
const PITCH_BYTES: usize = 512;
/// A pool's handle is its place, as a `CUmemLocation` has it.
const POOL_TAG: usize = 11 << 40;

/// `CUmemLocation`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Location {
    kind: u32,
    id: u32,
}

/// How `CUmemAllocationProp` and `CUmemPoolProps` begin.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Properties {
    _kind_and_handle_types: [u32; 2],
    pub location: Location,
}

impl Location {
    /// `None` for the host.
    pub fn device(self) -> Outcome<Option<u32>> {
        match self.kind {
            1 => device::check(self.id).map(|_| Some(self.id)),
            2..=4 => Ok(None),
            _ => Err(INVALID_VALUE),
        }
    }
}

fn pool_of(device: Option<u32>) -> Handle {
    Handle(POOL_TAG + device.map_or(0, |device| device as usize + 1))
}

/// Takes room on a GPU, or on the host, which has plenty.
pub fn take_room(gpu: &mut Gpu, device: Option<u32>, bytes: usize) -> Outcome {
    let (mut on_host, capacity) = (0, device.map_or(MEMORY_BYTES, |_| SETTINGS.memory_bytes));
    let used = device.map_or(&mut on_host, |it| gpu.used_bytes.entry(it).or_default());
    match bytes {
        0 => return Err(INVALID_VALUE),
        _ if bytes > capacity - *used => return Err(OUT_OF_MEMORY),
        _ => *used += bytes,
    }
    Ok(())
}

pub fn return_room(gpu: &mut Gpu, device: Option<u32>, bytes: usize) {
    if let Some(used) = device.and_then(|device| gpu.used_bytes.get_mut(&device)) {
        *used -= bytes;
    }
}

pub fn map_pages(bytes: usize) -> Outcome<usize> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new mapping touches nothing that exists.
    match unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags, -1, 0) } {
        libc::MAP_FAILED => Err(OUT_OF_MEMORY),
        address => Ok(address as usize),
    }
}

fn current_device() -> Outcome<u32> {
    Ok(gpu().context(caller::context())?.device)
}

/// `device` is the one whose memory it uses up.
fn allocate(bytes: usize, kind: MemoryKind, device: Option<u32>, owner: Handle) -> Outcome<usize> {
    let mut gpu = gpu();
    gpu.context(caller::context())?;
    take_room(&mut gpu, device, bytes)?;
    let address = map_pages(bytes)?;
    let allocation = Allocation {
        bytes,
        kind,
        device,
        owner,
        backing: Backing::Own,
    };
    gpu.allocations.insert(address, allocation);
    if kind == MemoryKind::Managed && SETTINGS.migrations {
        gpu.unmigrated.push((address, bytes));
    }
    Ok(address)
}

fn in_context(bytes: usize, kind: MemoryKind) -> Outcome<usize> {
    let device = Some(current_device()?).filter(|_| kind == MemoryKind::Device);
    allocate(bytes, kind, device, caller::context())
}

/// It belongs to no context. In a capture the driver would only reserve an address.
fn in_stream(bytes: usize, pool: Handle, stream: Handle) -> Outcome<usize> {
    let device = pool.0.checked_sub(POOL_TAG).ok_or(INVALID_VALUE)?;
    let device = device.checked_sub(1).map(|device| device as u32);
    if bytes == 0 {
        return Ok(0);
    }
    graph::announce_allocation(stream)?;
    let kind = device.map_or(MemoryKind::Pinned, |_| MemoryKind::Device);
    allocate(bytes, kind, device, Handle::NULL)
}

fn release(gpu: &mut Gpu, address: usize, allocation: Allocation) {
    return_room(gpu, allocation.device, allocation.bytes);
    if allocation.backing == Backing::Own {
        // SAFETY: it came from `map_pages`, and has just left the list.
        unsafe { libc::munmap(address as *mut _, allocation.bytes) };
    }
}

fn free(address: usize, backing: Backing) -> Outcome {
    let mut gpu = gpu();
    match gpu.allocations.get(&address).copied() {
        Some(allocation) if allocation.backing == backing => {
            gpu.allocations.remove(&address);
            release(&mut gpu, address, allocation);
            Ok(())
        }
        _ if address == 0 && backing == Backing::Own => Ok(()),
        _ => Err(INVALID_VALUE),
    }
}

pub fn free_all_of(context: Handle) {
    let mut gpu = gpu();
    let owned = gpu.allocations.extract_if(.., |_, it| it.owner == context);
    for (address, allocation) in Vec::from_iter(owned) {
        release(&mut gpu, address, allocation);
    }
}

driver_api! {
    Active cuMemAlloc_v2 = 243 => (address: Ptr<usize>, bytes: usize) { address.set(in_context(bytes, MemoryKind::Device)?) }
    Active cuMemAllocPitch_v2 = 244 => (address: Ptr<usize>, pitch: Ptr<usize>, width: usize, height: usize, _element: u32) {
        let row = width.checked_next_multiple_of(PITCH_BYTES).ok_or(INVALID_VALUE)?;
        address.set(in_context(row.saturating_mul(height), MemoryKind::Device)?)?;
        pitch.set(row)
    }
    Active cuMemAllocManaged = 371 => (address: Ptr<usize>, bytes: usize, _flags: u32) {
        address.set(in_context(bytes, MemoryKind::Managed)?)
    }
    Active cuMemAllocHost_v2 = 294 => (address: Ptr<usize>, bytes: usize) { address.set(in_context(bytes, MemoryKind::Pinned)?) }
    Active cuMemHostAlloc = 39 => (address: Ptr<usize>, bytes: usize, _flags: u32) { address.set(in_context(bytes, MemoryKind::Pinned)?) }
    Active cuMemAllocAsync = 598 | cuMemAllocAsync_ptsz = 599 => (address: Ptr<usize>, bytes: usize, stream: Handle) {
        address.set(in_stream(bytes, pool_of(Some(current_device()?)), stream)?)
    }
    Active cuMemAllocFromPoolAsync = 611 | cuMemAllocFromPoolAsync_ptsz = 612
        => (address: Ptr<usize>, bytes: usize, pool: Handle, stream: Handle) { address.set(in_stream(bytes, pool, stream)?) }
    Query cuDeviceGetDefaultMemPool = 606 | cuDeviceGetMemPool = 610 => (pool: OutHandle, device: u32) {
        device::check(device)?;
        pool.set(pool_of(Some(device)))
    }
    Query cuMemGetDefaultMemPool = 801 | cuMemGetMemPool = 802 => (pool: OutHandle, location: Ptr<Location>, _kind: u32) {
        pool.set(pool_of(location.get()?.device()?))
    }
    Active cuMemPoolCreate = 607 => (pool: OutHandle, properties: Ptr<Properties>) { pool.set(pool_of(properties.get()?.location.device()?)) }
    Active cuMemPoolDestroy = 608 => (_pool: Handle) { Ok(()) }
    Active cuMemHostRegister_v2 = 379 => (address: usize, bytes: usize, _flags: u32) {
        if kind_of(address, bytes)? != MemoryKind::Pageable {
            return Err(ALREADY_REGISTERED);
        }
        let (kind, owner) = (MemoryKind::Pinned, caller::context());
        gpu().allocations.insert(address, Allocation { bytes, kind, device: None, owner, backing: Backing::Registered });
        Ok(())
    }
    Active cuMemHostUnregister = 302 => (address: usize) { free(address, Backing::Registered) }
    Active cuMemFree_v2 = 245 | cuMemFreeHost = 38 => (address: usize) { free(address, Backing::Own) }
    Active cuMemFreeAsync = 600 | cuMemFreeAsync_ptsz = 601 => (address: usize, _stream: Handle) { free(address, Backing::Own) }
    // An array has a handle and no bytes.
    Active cuArrayCreate_v2 = 272 | cuArray3DCreate_v2 = 274 => (array: Ptr<usize>, _description: usize) {
        array.set(in_context(1, MemoryKind::Device)?)
    }
    Active cuArrayDestroy = 89 => (array: usize) { free(array, Backing::Own) }
    Query cuMemGetInfo_v2 = 242 => (free: Ptr<usize>, total: Ptr<usize>) {
        let device = current_device()?;
        let used = gpu().used_bytes.get(&device).copied().unwrap_or(0);
        free.set(SETTINGS.memory_bytes - used).and(total.set(SETTINGS.memory_bytes))
    }
}
