//! The parameter blocks of the driver's allocation calls. A call's `_ptsz` twin has the same block.

use super::declare::{c_enums, c_structs};

c_enums! {
    enum LocationType: u32, "CU_MEM_LOCATION_TYPE_" {
        DEVICE = 1,
        HOST = 2,
        HOST_NUMA = 3,
        HOST_NUMA_CURRENT = 4,
    }
}

c_structs! {
    struct MemLocation: Whole "CUmemLocation" {
        kind: LocationType = "type",
        id: u32 = "id",
    }

    struct MemAllocationProp: Prefix "CUmemAllocationProp" {
        kind: u32 = "type",
        handle_types: u32 = "requestedHandleTypes",
        location: MemLocation = "location",
    }

    struct MemPoolProps: Prefix "CUmemPoolProps" {
        kind: u32 = "allocType",
        handle_types: u32 = "handleTypes",
        location: MemLocation = "location",
    }

    struct MemAllocParams: Whole "cuMemAlloc_v2_params" {
        address: *mut u64 = "dptr",
        bytes: u64 = "bytesize",
    }

    struct MemAllocManagedParams: Prefix "cuMemAllocManaged_params" {
        address: *mut u64 = "dptr",
        bytes: u64 = "bytesize",
    }

    struct MemAllocAsyncParams: Prefix "cuMemAllocAsync_params" {
        address: *mut u64 = "dptr",
        bytes: u64 = "bytesize",
    }

    struct MemAllocHostParams: Whole "cuMemAllocHost_v2_params" {
        address: *mut u64 = "pp",
        bytes: u64 = "bytesize",
    }

    struct MemHostAllocParams: Prefix "cuMemHostAlloc_params" {
        address: *mut u64 = "pp",
        bytes: u64 = "bytesize",
    }

    struct MemAllocPitchParams: Prefix "cuMemAllocPitch_v2_params" {
        address: *mut u64 = "dptr",
        pitch: *mut u64 = "pPitch",
        width_bytes: u64 = "WidthInBytes",
        height: u64 = "Height",
    }

    struct MemAllocFromPoolParams: Prefix "cuMemAllocFromPoolAsync_params" {
        address: *mut u64 = "dptr",
        bytes: u64 = "bytesize",
        pool: u64 = "pool",
    }

    struct MemHostRegisterParams: Prefix "cuMemHostRegister_v2_params" {
        address: u64 = "p",
        bytes: u64 = "bytesize",
    }

    /// The other calls that free or release begin the same way.
    struct MemFreeParams: Whole "cuMemFree_v2_params" {
        address: u64 = "dptr",
    }

    struct MemCreateParams: Prefix "cuMemCreate_params" {
        handle: *mut u64 = "handle",
        bytes: u64 = "size",
        properties: *const MemAllocationProp = "prop",
    }

    struct MemRetainParams: Prefix "cuMemRetainAllocationHandle_params" {
        handle: *mut u64 = "handle",
    }

    struct MemMapParams: Prefix "cuMemMap_params" {
        address: u64 = "ptr",
        bytes: u64 = "size",
        offset: u64 = "offset",
        handle: u64 = "handle",
    }

    struct MemUnmapParams: Whole "cuMemUnmap_params" {
        address: u64 = "ptr",
        bytes: u64 = "size",
    }

    struct MemPoolCreateParams: Whole "cuMemPoolCreate_params" {
        pool: *mut u64 = "pool",
        properties: *const MemPoolProps = "poolProps",
    }

    /// `cuDeviceGetMemPool` has the same.
    struct DevicePoolParams: Whole "cuDeviceGetDefaultMemPool_params" {
        pool: *mut u64 = "pool_out",
        device: u32 = "dev",
    }
}

/// How the blocks of `cuMemGetMemPool` and `cuMemGetDefaultMemPool` begin. CUDA 12's headers lack them.
pub type LocationPoolParams = [*mut u64; 2];
