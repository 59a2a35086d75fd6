//! Device memory, which is host memory. Bytes move at once; only the clock is asynchronous.

use super::stream::{self, submit};
use crate::caller;
use crate::clock::sleep_until;
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::gpu::{Allocation, gpu};
use crate::handles::Handle;
use crate::hardware::MEMORY_BYTES;
use crate::settings::SETTINGS;
use crate::work::{MemoryKind, Work};

const OUT_OF_MEMORY: i32 = 2;
const ALREADY_REGISTERED: i32 = 712;

fn allocate(bytes: usize, kind: MemoryKind) -> Outcome<usize> {
    let mut gpu = gpu();
    gpu.context(caller::context())?;
    if bytes == 0 {
        return Err(INVALID_VALUE);
    }
    if bytes > MEMORY_BYTES {
        return Err(OUT_OF_MEMORY);
    }
    // SAFETY: has no precondition.
    let address = unsafe { libc::calloc(bytes, 1) } as usize;
    if address == 0 {
        return Err(OUT_OF_MEMORY);
    }
    gpu.allocations.insert(address, Allocation { bytes, kind });
    if kind == MemoryKind::Managed && SETTINGS.migrations {
        gpu.unmigrated.push((address, bytes));
    }
    Ok(address)
}

fn free(address: usize) -> Outcome {
    if address != 0 {
        gpu().allocations.remove(&address).ok_or(INVALID_VALUE)?;
        // SAFETY: it was listed, so it came from `calloc` and is freed once.
        unsafe { libc::free(address as *mut _) };
    }
    Ok(())
}

/// The allocation that holds an address, and where it starts.
fn allocation_at(address: usize) -> Option<(usize, Allocation)> {
    let gpu = gpu();
    let (&start, &allocation) = gpu.allocations.range(..=address).next_back()?;
    (address - start < allocation.bytes).then_some((start, allocation))
}

/// What kind of memory a range is in. One that runs past its allocation is refused.
fn kind_of(address: usize, bytes: usize) -> Outcome<MemoryKind> {
    match allocation_at(address) {
        Some((start, allocation)) => (bytes <= allocation.bytes - (address - start))
            .then_some(allocation.kind)
            .ok_or(INVALID_VALUE),
        _ if address == 0 => Err(INVALID_VALUE),
        _ => Ok(MemoryKind::Pageable),
    }
}

fn on_device(address: usize, bytes: usize) -> Outcome<usize> {
    if kind_of(address, bytes)? == MemoryKind::Pageable {
        Err(INVALID_VALUE)
    } else {
        Ok(address)
    }
}

fn copy(to: usize, from: usize, bytes: usize) -> Outcome<Work> {
    let work = Work::Copy {
        bytes: bytes as u64,
        from: kind_of(from, bytes)?,
        to: kind_of(to, bytes)?,
    };
    // SAFETY: our own ranges were just checked, and the caller vouches for its pageable ones.
    unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) };
    Ok(work)
}

fn peer_copy(
    to: usize,
    to_context: Handle,
    from: usize,
    from_context: Handle,
    bytes: usize,
) -> Outcome<Work> {
    let end = |context| {
        gpu()
            .context(context)
            .map(|context| [context.device, context.id])
    };
    let work = Work::PeerCopy {
        bytes: bytes as u64,
        from: end(from_context)?,
        to: end(to_context)?,
    };
    copy(on_device(to, bytes)?, on_device(from, bytes)?, bytes).and(Ok(work))
}

fn fill<T: Copy + Into<u32>>(to: Ptr<T>, value: T, count: usize) -> Outcome<Work> {
    let bytes = count.checked_mul(size_of::<T>()).ok_or(INVALID_VALUE)?;
    on_device(to.address(), bytes)?;
    (0..count).try_for_each(|index| to.at(index).set(value))?;
    Ok(Work::Fill {
        bytes: bytes as u64,
        value: value.into(),
    })
}

/// A blocking copy starts after all earlier work of the context.
fn blocking(work: Work) -> Outcome {
    let mut gpu = gpu();
    let (stream, busy_until_ns) = (
        gpu.resolve_stream(Handle::NULL)?,
        gpu.context(caller::context())?.busy_until_ns,
    );
    gpu.hold(stream, busy_until_ns)?;
    drop(gpu);
    submit(stream, work)?;
    stream::busy_until_ns(stream).map(sleep_until)
}

driver_api! {
    Active cuMemAlloc_v2 = 243 => (address: Ptr<usize>, bytes: usize) { address.set(allocate(bytes, MemoryKind::Device)?) }
    Active cuMemAllocAsync = 598 | cuMemAllocAsync_ptsz = 599 => (address: Ptr<usize>, bytes: usize, _stream: Handle) {
        address.set(allocate(bytes, MemoryKind::Device)?)
    }
    Active cuMemAllocHost_v2 = 294 => (address: Ptr<usize>, bytes: usize) { address.set(allocate(bytes, MemoryKind::Pinned)?) }
    Active cuMemHostAlloc = 39 => (address: Ptr<usize>, bytes: usize, _flags: u32) { address.set(allocate(bytes, MemoryKind::Pinned)?) }
    Active cuMemAllocManaged = 371 => (address: Ptr<usize>, bytes: usize, _flags: u32) {
        address.set(allocate(bytes, MemoryKind::Managed)?)
    }
    Active cuMemHostRegister_v2 = 379 => (address: usize, bytes: usize, _flags: u32) {
        if kind_of(address, bytes)? != MemoryKind::Pageable {
            return Err(ALREADY_REGISTERED);
        }
        gpu().allocations.insert(address, Allocation { bytes, kind: MemoryKind::Pinned });
        Ok(())
    }
    Active cuMemHostUnregister = 302 => (address: usize) { gpu().allocations.remove(&address).map(drop).ok_or(INVALID_VALUE) }
    Query cuMemHostGetDevicePointer_v2 = 247 => (on_device: Ptr<usize>, address: usize, _flags: u32) {
        if kind_of(address, 0)? == MemoryKind::Pinned { on_device.set(address) } else { Err(INVALID_VALUE) }
    }
    Query cuMemGetAddressRange_v2 = 246 => (base: Ptr<usize>, bytes: Ptr<usize>, address: usize) {
        let (start, allocation) = allocation_at(address).ok_or(INVALID_VALUE)?;
        base.set_if_wanted(start);
        bytes.set_if_wanted(allocation.bytes);
        Ok(())
    }
    Active cuMemFree_v2 = 245 | cuMemFreeHost = 38 => (address: usize) { free(address) }
    Active cuMemFreeAsync = 600 | cuMemFreeAsync_ptsz = 601 => (address: usize, _stream: Handle) { free(address) }
    Query cuMemGetInfo_v2 = 242 => (free: Ptr<usize>, total: Ptr<usize>) {
        let used = gpu().allocations.values().map(|allocation| allocation.bytes).sum();
        free.set(MEMORY_BYTES.saturating_sub(used)).and(total.set(MEMORY_BYTES))
    }
    Active cuMemcpy = 305 | cuMemcpyHtoD_v2 = 276 | cuMemcpyDtoH_v2 = 278 | cuMemcpyDtoD_v2 = 280
        | cuMemcpy_ptds = 408 | cuMemcpyHtoD_v2_ptds = 397 | cuMemcpyDtoH_v2_ptds = 398 | cuMemcpyDtoD_v2_ptds = 399
        => (to: usize, from: usize, bytes: usize) { blocking(copy(to, from, bytes)?) }
    Active cuMemcpyAsync = 306 | cuMemcpyHtoDAsync_v2 = 277 | cuMemcpyDtoHAsync_v2 = 279 | cuMemcpyDtoDAsync_v2 = 281
        | cuMemcpyAsync_ptsz = 418 | cuMemcpyHtoDAsync_v2_ptsz = 421 | cuMemcpyDtoHAsync_v2_ptsz = 422
        | cuMemcpyDtoDAsync_v2_ptsz = 423
        => (to: usize, from: usize, bytes: usize, stream: Handle) { submit(stream, copy(to, from, bytes)?) }
    Active cuMemcpyPeer = 318 => (to: usize, to_context: Handle, from: usize, from_context: Handle, bytes: usize) {
        blocking(peer_copy(to, to_context, from, from_context, bytes)?)
    }
    Active cuMemcpyPeerAsync = 319 => (to: usize, to_context: Handle, from: usize, from_context: Handle, bytes: usize, stream: Handle) {
        submit(stream, peer_copy(to, to_context, from, from_context, bytes)?)
    }
    Active cuMemsetD8_v2 = 249 => (to: Ptr<u8>, value: u8, count: usize) { submit(Handle::NULL, fill(to, value, count)?) }
    Active cuMemsetD16_v2 = 250 => (to: Ptr<u16>, value: u16, count: usize) { submit(Handle::NULL, fill(to, value, count)?) }
    Active cuMemsetD32_v2 = 251 => (to: Ptr<u32>, value: u32, count: usize) { submit(Handle::NULL, fill(to, value, count)?) }
    Active cuMemsetD8Async = 216 => (to: Ptr<u8>, value: u8, count: usize, stream: Handle) { submit(stream, fill(to, value, count)?) }
    Active cuMemsetD32Async = 220 => (to: Ptr<u32>, value: u32, count: usize, stream: Handle) { submit(stream, fill(to, value, count)?) }
}
