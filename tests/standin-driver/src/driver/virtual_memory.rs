//! Virtual memory. Bytes belong to the reserved addresses, so two mappings of one handle do not share them.

use super::allocation::{Properties, map_pages, return_room, take_room};
use super::call::OutHandle;
use super::memory::allocation_at;
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::gpu::{Allocation, Backing, Gpu, Physical, gpu};
use crate::handles::Handle;
use crate::work::MemoryKind;

const GRANULARITY: usize = 2 << 20;

fn whole(bytes: usize) -> Outcome<usize> {
    let is_whole = bytes > 0 && bytes.is_multiple_of(GRANULARITY);
    is_whole.then_some(bytes).ok_or(INVALID_VALUE)
}

/// A mapping counts as a reference.
fn drop_reference(gpu: &mut Gpu, handle: Handle) -> Outcome {
    let physical = gpu.physical.get(handle).or(Err(INVALID_VALUE))?;
    physical.references -= 1;
    if physical.references == 0 {
        let Physical { device, bytes, .. } = gpu.physical.remove(handle)?;
        return_room(gpu, device, bytes);
    }
    Ok(())
}

fn map(address: usize, bytes: usize, handle: Handle) -> Outcome {
    if allocation_at(address).is_some() {
        return Err(INVALID_VALUE);
    }
    let mut gpu = gpu();
    let physical = gpu.physical.get(handle).or(Err(INVALID_VALUE))?;
    if whole(bytes)? > physical.bytes {
        return Err(INVALID_VALUE);
    }
    physical.references += 1;
    let allocation = Allocation {
        bytes,
        kind: (physical.device).map_or(MemoryKind::Pinned, |_| MemoryKind::Device),
        device: None,
        owner: Handle::NULL,
        backing: Backing::Mapped(handle),
    };
    gpu.allocations.insert(address, allocation);
    Ok(())
}

fn unmap(address: usize, bytes: usize) -> Outcome {
    let (mut gpu, mut next) = (gpu(), address);
    while next - address < whole(bytes)? {
        let mapping = *gpu.allocations.get(&next).ok_or(INVALID_VALUE)?;
        let Backing::Mapped(handle) = mapping.backing else {
            return Err(INVALID_VALUE);
        };
        gpu.allocations.remove(&next);
        drop_reference(&mut gpu, handle)?;
        next += mapping.bytes;
    }
    Ok(())
}

driver_api! {
    Query cuMemGetAllocationGranularity = 556 => (bytes: Ptr<usize>, _properties: usize, _option: u32) { bytes.set(GRANULARITY) }
    Active cuMemAddressReserve = 547 => (address: Ptr<usize>, bytes: usize, _alignment: usize, _wish: usize, _flags: u64) {
        address.set(map_pages(whole(bytes)?)?)
    }
    Active cuMemAddressFree = 548 => (address: usize, bytes: usize) {
        // SAFETY: the caller vouches that it reserved them.
        unsafe { libc::munmap(address as *mut _, whole(bytes)?) };
        Ok(())
    }
    Active cuMemCreate = 549 => (handle: OutHandle, bytes: usize, properties: Ptr<Properties>, _flags: u64) {
        let device = properties.get()?.location.device()?;
        let mut gpu = gpu();
        take_room(&mut gpu, device, whole(bytes)?)?;
        handle.set(gpu.physical.add(Physical { bytes, device, references: 1 }))
    }
    Active cuMemRelease = 550 => (handle: Handle) { drop_reference(&mut gpu(), handle) }
    Active cuMemRetainAllocationHandle = 565 => (handle: OutHandle, address: usize) {
        let Some(Backing::Mapped(mapped)) = allocation_at(address).map(|(_, it)| it.backing) else {
            return Err(INVALID_VALUE);
        };
        gpu().physical.get(mapped)?.references += 1;
        handle.set(mapped)
    }
    Active cuMemMap = 551 => (address: usize, bytes: usize, _offset: usize, handle: Handle, _flags: u64) { map(address, bytes, handle) }
    Active cuMemUnmap = 552 => (address: usize, bytes: usize) { unmap(address, bytes) }
    Active cuMemSetAccess = 553 => (address: usize, _bytes: usize, _access: usize, _count: usize) {
        allocation_at(address).map(drop).ok_or(INVALID_VALUE)
    }
}
