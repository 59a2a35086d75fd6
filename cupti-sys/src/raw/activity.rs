//! Activity records. From CUPTI 12.0 on, each new version of a record has only added fields at
//! its end, so each struct here is the start that all versions share.

use std::ffi::c_char;

use super::Context;
use super::declare::{c_constants, c_enums, c_structs};

/// Lends CUPTI an 8-byte-aligned buffer. A null buffer makes it drop records, and count them.
pub type BufferRequested =
    unsafe extern "C" fn(buffer: *mut *mut u8, size: *mut usize, max_records: *mut usize);
/// Returns a lent buffer whose first `used` bytes are records.
pub type BufferCompleted =
    unsafe extern "C" fn(context: Context, stream: u32, buffer: *mut u8, size: usize, used: usize);
/// The clock of all records, in nanoseconds.
pub type Clock = extern "C" fn() -> u64;

c_enums! {
    /// `KERNEL` serializes kernels. `MEMCPY2` is a copy between two GPUs.
    enum ActivityKind: u32, "CUPTI_ACTIVITY_KIND_" {
        MEMCPY = 1,
        MEMSET = 2,
        KERNEL = 3,
        DRIVER = 4,
        RUNTIME = 5,
        DEVICE = 8,
        CONCURRENT_KERNEL = 10,
        MARKER = 12,
        MEMCPY2 = 22,
        UNIFIED_MEMORY_COUNTER = 25,
    }

    /// H is the host, D a device, A an array on a device, P a peer.
    enum MemcpyKind: u8, "CUPTI_ACTIVITY_MEMCPY_KIND_" {
        UNKNOWN = 0,
        HTOD = 1,
        DTOH = 2,
        HTOA = 3,
        ATOH = 4,
        ATOA = 5,
        ATOD = 6,
        DTOA = 7,
        DTOD = 8,
        HTOH = 9,
        PTOP = 10,
    }

    enum MemoryKind: u8, "CUPTI_ACTIVITY_MEMORY_KIND_" {
        UNKNOWN = 0,
        PAGEABLE = 1,
        PINNED = 2,
        DEVICE = 3,
        ARRAY = 4,
        MANAGED = 5,
        DEVICE_STATIC = 6,
        MANAGED_STATIC = 7,
    }

    enum UnifiedMemoryKind: u32, "CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_" {
        BYTES_TRANSFER_HTOD = 1,
        BYTES_TRANSFER_DTOH = 2,
        CPU_PAGE_FAULT_COUNT = 3,
        GPU_PAGE_FAULT = 4,
        THRASHING = 5,
        THROTTLING = 6,
        REMOTE_MAP = 7,
        BYTES_TRANSFER_DTOD = 8,
    }

    enum UnifiedMemoryScope: u32, "CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_" {
        PROCESS_SINGLE_DEVICE = 1,
        PROCESS_ALL_DEVICES = 2,
    }
}

c_constants! {
    FLUSH_FORCED: u32 = 1, "CUPTI_ACTIVITY_FLAG_FLUSH_FORCED";
    MEMCPY_ASYNC: u8 = 1, "CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC";
}

c_structs! {
    struct KernelRecord: Prefix "CUpti_ActivityKernel#" {
        kind: ActivityKind = "kind",
        cache_config: u8 = "cacheConfig",
        shared_memory_config: u8 = "sharedMemoryConfig",
        registers_per_thread: u16 = "registersPerThread",
        partitioned_global_cache_requested: u32 = "partitionedGlobalCacheRequested",
        partitioned_global_cache_executed: u32 = "partitionedGlobalCacheExecuted",
        start: u64 = "start",
        end: u64 = "end",
        completed: u64 = "completed",
        device_id: u32 = "deviceId",
        context_id: u32 = "contextId",
        stream_id: u32 = "streamId",
        grid_x: u32 = "gridX",
        grid_y: u32 = "gridY",
        grid_z: u32 = "gridZ",
        block_x: u32 = "blockX",
        block_y: u32 = "blockY",
        block_z: u32 = "blockZ",
        static_shared_memory: u32 = "staticSharedMemory",
        dynamic_shared_memory: u32 = "dynamicSharedMemory",
        local_memory_per_thread: u32 = "localMemoryPerThread",
        local_memory_total: u32 = "localMemoryTotal",
        correlation_id: u32 = "correlationId",
        grid_id: i64 = "gridId",
        name: *const c_char = "name",
        reserved: usize = "reserved0",
        queued: u64 = "queued",
        submitted: u64 = "submitted",
        launch_type: u8 = "launchType",
        is_carveout_requested: u8 = "isSharedMemoryCarveoutRequested",
        carveout_requested: u8 = "sharedMemoryCarveoutRequested",
        padding: u8 = "padding",
        shared_memory_executed: u32 = "sharedMemoryExecuted",
        graph_node_id: u64 = "graphNodeId",
        shared_limit_config: u32 = "shmemLimitConfig",
        graph_id: u32 = "graphId",
    }

    struct MemcpyRecord: Prefix "CUpti_ActivityMemcpy#" {
        kind: ActivityKind = "kind",
        copy_kind: MemcpyKind = "copyKind",
        source_kind: MemoryKind = "srcKind",
        destination_kind: MemoryKind = "dstKind",
        flags: u8 = "flags",
        bytes: u64 = "bytes",
        start: u64 = "start",
        end: u64 = "end",
        device_id: u32 = "deviceId",
        context_id: u32 = "contextId",
        stream_id: u32 = "streamId",
        correlation_id: u32 = "correlationId",
        runtime_correlation_id: u32 = "runtimeCorrelationId",
        pad: u32 = "pad",
        reserved: usize = "reserved0",
        graph_node_id: u64 = "graphNodeId",
        graph_id: u32 = "graphId",
        channel_id: u32 = "channelID",
    }

    struct PeerMemcpyRecord: Prefix "CUpti_ActivityMemcpyPtoP#" {
        kind: ActivityKind = "kind",
        copy_kind: MemcpyKind = "copyKind",
        source_kind: MemoryKind = "srcKind",
        destination_kind: MemoryKind = "dstKind",
        flags: u8 = "flags",
        bytes: u64 = "bytes",
        start: u64 = "start",
        end: u64 = "end",
        device_id: u32 = "deviceId",
        context_id: u32 = "contextId",
        stream_id: u32 = "streamId",
        source_device_id: u32 = "srcDeviceId",
        source_context_id: u32 = "srcContextId",
        destination_device_id: u32 = "dstDeviceId",
        destination_context_id: u32 = "dstContextId",
        correlation_id: u32 = "correlationId",
        reserved: usize = "reserved0",
        graph_node_id: u64 = "graphNodeId",
        graph_id: u32 = "graphId",
        channel_id: u32 = "channelID",
    }

    struct MemsetRecord: Prefix "CUpti_ActivityMemset#" {
        kind: ActivityKind = "kind",
        value: u32 = "value",
        bytes: u64 = "bytes",
        start: u64 = "start",
        end: u64 = "end",
        device_id: u32 = "deviceId",
        context_id: u32 = "contextId",
        stream_id: u32 = "streamId",
        correlation_id: u32 = "correlationId",
        flags: u16 = "flags",
        memory_kind: u16 = "memoryKind",
        pad: u32 = "pad",
        reserved: usize = "reserved0",
        graph_node_id: u64 = "graphNodeId",
        graph_id: u32 = "graphId",
        channel_id: u32 = "channelID",
    }

    struct DeviceRecord: Prefix "CUpti_ActivityDevice#" {
        kind: ActivityKind = "kind",
        flags: u32 = "flags",
        memory_bandwidth_kb_per_s: u64 = "globalMemoryBandwidth",
        memory_bytes: u64 = "globalMemorySize",
        constant_memory_bytes: u32 = "constantMemorySize",
        l2_cache_bytes: u32 = "l2CacheSize",
        threads_per_warp: u32 = "numThreadsPerWarp",
        clock_khz: u32 = "coreClockRate",
        copy_engines: u32 = "numMemcpyEngines",
        sm_count: u32 = "numMultiprocessors",
        max_ipc: u32 = "maxIPC",
        max_warps_per_sm: u32 = "maxWarpsPerMultiprocessor",
        max_blocks_per_sm: u32 = "maxBlocksPerMultiprocessor",
        max_shared_bytes_per_sm: u32 = "maxSharedMemoryPerMultiprocessor",
        max_registers_per_sm: u32 = "maxRegistersPerMultiprocessor",
        max_registers_per_block: u32 = "maxRegistersPerBlock",
        max_shared_bytes_per_block: u32 = "maxSharedMemoryPerBlock",
        max_threads_per_block: u32 = "maxThreadsPerBlock",
        max_block_dim_x: u32 = "maxBlockDimX",
        max_block_dim_y: u32 = "maxBlockDimY",
        max_block_dim_z: u32 = "maxBlockDimZ",
        max_grid_dim_x: u32 = "maxGridDimX",
        max_grid_dim_y: u32 = "maxGridDimY",
        max_grid_dim_z: u32 = "maxGridDimZ",
        compute_capability_major: u32 = "computeCapabilityMajor",
        compute_capability_minor: u32 = "computeCapabilityMinor",
        id: u32 = "id",
        ecc_enabled: u32 = "eccEnabled",
        uuid: [u8; 16] = "uuid",
        name: *const c_char = "name",
        is_visible: u8 = "isCudaVisible",
        is_mig: u8 = "isMigEnabled",
        reserved: [u8; 6] = "reserved",
        gpu_instance: u32 = "gpuInstanceId",
        compute_instance: u32 = "computeInstanceId",
        mig_uuid: [u8; 16] = "migUuid",
    }

    struct UnifiedMemoryRecord: Prefix "CUpti_ActivityUnifiedMemoryCounter#" {
        kind: ActivityKind = "kind",
        counter_kind: UnifiedMemoryKind = "counterKind",
        value: u64 = "value",
        start: u64 = "start",
        end: u64 = "end",
        address: u64 = "address",
        source_id: u32 = "srcId",
        destination_id: u32 = "dstId",
        stream_id: u32 = "streamId",
        process_id: u32 = "processId",
        flags: u32 = "flags",
        pad: u32 = "pad",
    }

    struct UnifiedMemoryConfig: Whole "CUpti_ActivityUnifiedMemoryCounterConfig" {
        scope: UnifiedMemoryScope = "scope",
        kind: UnifiedMemoryKind = "kind",
        device_id: u32 = "deviceId",
        enable: u32 = "enable",
    }
}
