//! Allocations of every kind, some of which are never freed.

use std::hint::black_box;
use std::ptr::null_mut;

use cudarc::driver::{result, sys};

use crate::gpu::{Gpu, KNOWN, Result, VALUES, threads};

const MIB: usize = 1 << 20;

#[inline(never)]
fn keep_history() -> Result {
    // SAFETY: the memory is never used.
    black_box(unsafe { result::malloc_sync(MIB) }?);
    Ok(())
}

/// 2 MiB each of pitched, managed, stream-ordered, virtual and pinned memory.
#[inline(never)]
fn keep_each_kind(gpu: &Gpu) -> Result {
    let (mut address, mut pitch, mut handle, mut pinned) = (0, 0, 0, null_mut());
    // SAFETY: the outputs are writable, and the memory is never used. The properties are plain numbers, of which
    // 0 is none or the first device.
    unsafe {
        sys::cuMemAllocPitch_v2(&mut address, &mut pitch, 4096, 512, 4).result()?;
        result::malloc_managed(2 * MIB, sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL)?;
        result::malloc_async(gpu.streams[0].cu_stream(), 2 * MIB)?;
        let mut properties: sys::CUmemAllocationProp = std::mem::zeroed();
        properties.type_ = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        sys::cuMemCreate(&mut handle, 2 * MIB, &properties, 0).result()?;
        sys::cuMemAllocHost_v2(&mut pinned, 2 * MIB).result()?;
    }
    Ok(())
}

#[inline(never)]
fn ask_too_much() -> Result {
    // SAFETY: the memory is never used.
    match unsafe { result::malloc_sync(1 << 40) } {
        Ok(_) => Err("a tebibyte was granted".into()),
        Err(_) => Ok(()),
    }
}

pub fn leak(gpu: &Gpu) -> Result {
    let [math] = gpu.kernels(KNOWN, ["inlined_math"])?;
    keep_each_kind(gpu)?;
    for _ in 0..50 {
        gpu.launch(0, &math, threads(VALUES / 16), 100)?;
        keep_history()?;
        gpu.context.synchronize()?;
    }
    ask_too_much()?;
    // The context's destruction would free it all.
    std::mem::forget(gpu.context.clone());
    Ok(())
}
