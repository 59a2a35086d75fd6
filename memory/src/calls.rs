//! Reads a change from the parameters of a driver call.

use cupti_sys::raw::*;
use gpuprof_record::{DeviceId, MemoryKind, MemoryPlace};

use crate::change::{Change, Key, Request};

/// A driver function that bears on memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// Its parameters begin like those of `cuMemAlloc`.
    Allocate(MemoryKind),
    AllocatePitched,
    AllocateFromPool,
    Register,
    Create,
    Free,
    Unregister,
    Release,
    Retain,
    Map,
    Unmap,
    CreatePool,
    PoolOfDevice,
    PoolOfLocation,
    CreateArray,
}

impl Function {
    /// By the whole name, since those of CUDA 3.1 and before have 32-bit parameters.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.trim_end_matches("_ptsz") {
            "cuMemAlloc_v2" => Self::Allocate(MemoryKind::Plain),
            "cuMemAllocManaged" => Self::Allocate(MemoryKind::Managed),
            "cuMemAllocAsync" => Self::Allocate(MemoryKind::StreamOrdered),
            "cuMemAllocHost_v2" | "cuMemHostAlloc" => Self::Allocate(MemoryKind::Pinned),
            "cuMemAllocPitch_v2" => Self::AllocatePitched,
            "cuMemAllocFromPoolAsync" => Self::AllocateFromPool,
            "cuMemHostRegister" | "cuMemHostRegister_v2" => Self::Register,
            "cuMemCreate" => Self::Create,
            "cuMemFree_v2" | "cuMemFreeHost" | "cuMemFreeAsync" => Self::Free,
            "cuMemHostUnregister" => Self::Unregister,
            "cuMemRelease" => Self::Release,
            "cuMemRetainAllocationHandle" => Self::Retain,
            "cuMemMap" => Self::Map,
            "cuMemUnmap" => Self::Unmap,
            "cuMemPoolCreate" => Self::CreatePool,
            "cuDeviceGetDefaultMemPool" | "cuDeviceGetMemPool" => Self::PoolOfDevice,
            "cuMemGetDefaultMemPool" | "cuMemGetMemPool" => Self::PoolOfLocation,
            "cuArrayCreate_v2" | "cuArray3DCreate_v2" | "cuMipmappedArrayCreate" => {
                Self::CreateArray
            }
            _ => return None,
        })
    }

    /// Whether its stack is needed.
    #[inline]
    pub fn allocates(self) -> bool {
        use Function::*;
        matches!(
            self,
            Allocate(_) | AllocatePitched | AllocateFromPool | Register | Create
        )
    }

    /// `device` gives that of the calling thread's context.
    ///
    /// # Safety
    /// `data` is that of this function's exit, with this status.
    pub unsafe fn change(
        self,
        data: &CallbackData,
        status: DriverStatus,
        device: impl FnOnce() -> Option<u32>,
    ) -> Option<Change> {
        // SAFETY: the caller's contract is passed on.
        unsafe {
            match self.allocates() {
                true => self.allocation(data, status, device),
                false if status == DriverStatus::SUCCESS => self.other(data),
                false => None,
            }
        }
    }

    unsafe fn allocation(
        self,
        data: &CallbackData,
        status: DriverStatus,
        device: impl FnOnce() -> Option<u32>,
    ) -> Option<Change> {
        use MemoryKind::*;
        let succeeded = status == DriverStatus::SUCCESS;
        // After another error, the error may be that a pointer is bad.
        let is_checked = succeeded || status == DriverStatus::ERROR_OUT_OF_MEMORY;
        let (mut place, mut pool) = (None, None);
        // SAFETY: the function says which parameters these are. An output is read only after success,
        // and an input only once the driver has accepted it.
        let (kind, bytes, key) = unsafe {
            let output = |at: *mut u64| {
                if succeeded {
                    at.as_ref().copied()
                } else {
                    None
                }
            };
            match self {
                Self::Allocate(kind) => {
                    let call = block::<MemAllocParams>(data)?;
                    (kind, call.bytes, output(call.address).map(Key::Address))
                }
                Self::AllocatePitched => {
                    let call = block::<MemAllocPitchParams>(data)?;
                    let pitch = output(call.pitch).unwrap_or(call.width_bytes);
                    let key = output(call.address).map(Key::Address);
                    (Pitched, pitch.saturating_mul(call.height), key)
                }
                Self::AllocateFromPool => {
                    let call = block::<MemAllocFromPoolParams>(data)?;
                    pool = Some(call.pool);
                    let key = output(call.address).map(Key::Address);
                    (StreamOrdered, call.bytes, key)
                }
                Self::Register => {
                    let call = block::<MemHostRegisterParams>(data)?;
                    (Registered, call.bytes, Some(Key::Registered(call.address)))
                }
                _ => {
                    let call = block::<MemCreateParams>(data)?;
                    if is_checked {
                        place = (call.properties.as_ref()).and_then(|it| place_of(it.location));
                    }
                    (Virtual, call.bytes, output(call.handle).map(Key::Handle))
                }
            }
        };
        if bytes == 0 {
            let got_memory = succeeded && key.is_some_and(|key| key != Key::Address(0));
            return got_memory.then_some(Change::Unsized);
        }
        let place = match kind {
            Pinned | Registered => MemoryPlace::Host,
            _ => place.unwrap_or_else(|| MemoryPlace::Gpu(DeviceId(device().unwrap_or(0)))),
        };
        let request = Request {
            kind,
            bytes,
            place,
            pool,
        };
        Some(match succeeded {
            true => Change::Allocated(request, key?),
            false => Change::Refused(request, status.0),
        })
    }

    unsafe fn other(self, data: &CallbackData) -> Option<Change> {
        // SAFETY: the function says which parameters these are, and its success that they are valid.
        unsafe {
            let first = || Some(block::<MemFreeParams>(data)?.address);
            let pool_at = |pool: *mut u64, place| {
                let pool = *pool.as_ref()?;
                Some(Change::PoolAt { pool, place })
            };
            match self {
                Self::Free => Some(Change::Freed(Key::Address(first()?))),
                Self::Unregister => Some(Change::Freed(Key::Registered(first()?))),
                Self::Release => Some(Change::Freed(Key::Handle(first()?))),
                Self::Retain => {
                    let handle = *block::<MemRetainParams>(data)?.handle.as_ref()?;
                    Some(Change::Retained { handle })
                }
                Self::Map => {
                    let MemMapParams {
                        address, handle, ..
                    } = block(data)?;
                    Some(Change::Mapped { address, handle })
                }
                Self::Unmap => {
                    let MemUnmapParams { address, bytes } = block(data)?;
                    Some(Change::Unmapped { address, bytes })
                }
                Self::CreatePool => {
                    let call = block::<MemPoolCreateParams>(data)?;
                    pool_at(call.pool, place_of(call.properties.as_ref()?.location)?)
                }
                Self::PoolOfDevice => {
                    let call = block::<DevicePoolParams>(data)?;
                    pool_at(call.pool, MemoryPlace::Gpu(DeviceId(call.device)))
                }
                Self::PoolOfLocation => {
                    let [pool, location] = block::<LocationPoolParams>(data)?;
                    pool_at(pool, place_of(*location.cast::<MemLocation>().as_ref()?)?)
                }
                Self::CreateArray => Some(Change::ArrayMade),
                _ => None,
            }
        }
    }
}

/// # Safety
/// The call's parameters begin like `T`.
unsafe fn block<T: Copy>(data: &CallbackData) -> Option<T> {
    // SAFETY: the caller vouches for the type.
    unsafe { data.params.cast::<T>().as_ref() }.copied()
}

fn place_of(location: MemLocation) -> Option<MemoryPlace> {
    match location.kind {
        LocationType::DEVICE => Some(MemoryPlace::Gpu(DeviceId(location.id))),
        LocationType::HOST | LocationType::HOST_NUMA | LocationType::HOST_NUMA_CURRENT => {
            Some(MemoryPlace::Host)
        }
        _ => None,
    }
}
