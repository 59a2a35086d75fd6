//! Device memory, which is host memory. Bytes move at once; only the clock is asynchronous.

use super::stream::{self, submit};
use crate::caller;
use crate::clock::sleep_until;
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::gpu::{Allocation, gpu};
use crate::handles::Handle;
use crate::work::{MemoryKind, Work};

/// The allocation that holds an address, and where it starts.
pub fn allocation_at(address: usize) -> Option<(usize, Allocation)> {
    let gpu = gpu();
    let (&start, &allocation) = gpu.allocations.range(..=address).next_back()?;
    (address - start < allocation.bytes).then_some((start, allocation))
}

/// What kind of memory a range is in. One that runs past its allocation is refused.
pub fn kind_of(address: usize, bytes: usize) -> Outcome<MemoryKind> {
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
    Query cuMemHostGetDevicePointer_v2 = 247 => (on_device: Ptr<usize>, address: usize, _flags: u32) {
        if kind_of(address, 0)? == MemoryKind::Pinned { on_device.set(address) } else { Err(INVALID_VALUE) }
    }
    Query cuMemGetAddressRange_v2 = 246 => (base: Ptr<usize>, bytes: Ptr<usize>, address: usize) {
        let (start, allocation) = allocation_at(address).ok_or(INVALID_VALUE)?;
        base.set_if_wanted(start);
        bytes.set_if_wanted(allocation.bytes);
        Ok(())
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
