//! The structs of PC sampling, and of asking whether its hardware is free.

use std::ffi::{c_char, c_void};

use super::declare::{c_constants, c_enums, c_structs};
use super::{Context, Status};

pub type ComputeChecksum = unsafe extern "C" fn(cubin: *const u8, size: usize, checksum: *mut u64);

c_enums! {
    enum CollectionMode: u32, "CUPTI_PC_SAMPLING_COLLECTION_MODE_" {
        CONTINUOUS = 1,
        KERNEL_SERIALIZED = 2,
    }

    enum SamplingAttribute: u32, "CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_" {
        SAMPLING_PERIOD = 1,
        STALL_REASON = 2,
        SCRATCH_BUFFER_SIZE = 3,
        HARDWARE_BUFFER_SIZE = 4,
        COLLECTION_MODE = 5,
        ENABLE_START_STOP_CONTROL = 6,
        OUTPUT_DATA_FORMAT = 7,
        SAMPLING_DATA_BUFFER = 8,
        WORKER_THREAD_PERIODIC_SLEEP_SPAN = 9,
    }
}

c_constants! {
    STALL_REASON_NAME_BYTES: usize = 128, "CUPTI_STALL_REASON_STRING_SIZE";
    /// The size of a [`PcData`] before CUPTI 12.4, which added its last field.
    PC_DATA_BYTES_WITHOUT_CORRELATION: usize = 56, "offsetof(CUpti_PCSamplingPCData, stallReason) + sizeof(void *)";
}

c_structs! {
    struct PcEnableParams: Whole "CUpti_PCSamplingEnableParams" {
        size: usize = "size",
        private: *mut c_void = "pPriv",
        context: Context = "ctx",
    }

    struct PcDisableParams: Whole "CUpti_PCSamplingDisableParams" {
        size: usize = "size",
        private: *mut c_void = "pPriv",
        context: Context = "ctx",
    }

    struct PcStallCountParams: Whole "CUpti_PCSamplingGetNumStallReasonsParams" {
        size: usize = "size",
        private: *mut c_void = "pPriv",
        context: Context = "ctx",
        count: *mut usize = "numStallReasons",
    }

    struct PcStallReasonsParams: Whole "CUpti_PCSamplingGetStallReasonsParams" {
        size: usize = "size",
        private: *mut c_void = "pPriv",
        context: Context = "ctx",
        count: usize = "numStallReasons",
        indices: *mut u32 = "stallReasonIndex",
        names: *mut *mut c_char = "stallReasons",
    }

    struct PcConfigurationParams: Whole "CUpti_PCSamplingConfigurationInfoParams" {
        size: usize = "size",
        private: *mut c_void = "pPriv",
        context: Context = "ctx",
        count: usize = "numAttributes",
        attributes: *mut PcConfiguration = "pPCSamplingConfigurationInfo",
    }

    /// `data` is a union whose members all start at its first word. `STALL_REASON` has two: a count,
    /// then the address of the indices.
    struct PcConfiguration: Whole "CUpti_PCSamplingConfigurationInfo" {
        attribute: SamplingAttribute = "attributeType",
        status: Status = "attributeStatus",
        data: [u64; 3] = "attributeData",
    }

    struct PcGetDataParams: Whole "CUpti_PCSamplingGetDataParams" {
        size: usize = "size",
        private: *mut c_void = "pPriv",
        context: Context = "ctx",
        data: *mut PcSamplingData = "pcSamplingData",
    }

    struct PcSamplingData: Whole "CUpti_PCSamplingData" {
        size: usize = "size",
        capacity: usize = "collectNumPcs",
        total_samples: u64 = "totalSamples",
        dropped_samples: u64 = "droppedSamples",
        pc_count: usize = "totalNumPcs",
        remaining_pcs: usize = "remainingNumPcs",
        range_id: u64 = "rangeId",
        pcs: *mut PcData = "pPcData",
        non_user_samples: u64 = "nonUsrKernelsTotalSamples",
        hardware_buffer_full: u8 = "hardwareBufferFull",
    }

    struct PcData: Whole "CUpti_PCSamplingPCData" {
        size: usize = "size",
        cubin_crc: u64 = "cubinCrc",
        pc_offset: u64 = "pcOffset",
        function_index: u32 = "functionIndex",
        pad: u32 = "pad",
        function_name: *const c_char = "functionName",
        stall_count: usize = "stallReasonCount",
        stalls: *mut PcStall = "stallReason",
        correlation_id: u32 = "correlationId",
    }

    struct PcStall: Whole "CUpti_PCSamplingStallReason" {
        reason: u32 = "pcSamplingStallReasonIndex",
        samples: u32 = "samples",
    }

    struct CubinCrcParams: Whole "CUpti_GetCubinCrcParams" {
        size: usize = "size",
        cubin_size: usize = "cubinSize",
        cubin: *const u8 = "cubin",
        crc: u64 = "cubinCrc",
    }

    struct ProfilerInitializeParams: Whole "CUpti_Profiler_Initialize_Params" {
        size: usize = "structSize",
        private: *mut c_void = "pPriv",
    }

    struct ProfilerDeinitializeParams: Whole "CUpti_Profiler_DeInitialize_Params" {
        size: usize = "structSize",
        private: *mut c_void = "pPriv",
    }

    /// `size` tells a newer CUPTI that its later fields are absent.
    struct CounterAvailabilityParams: Prefix "CUpti_Profiler_GetCounterAvailability_Params" {
        size: usize = "structSize",
        private: *mut c_void = "pPriv",
        context: Context = "ctx",
        image_size: usize = "counterAvailabilityImageSize",
        image: *mut u8 = "pCounterAvailabilityImage",
    }
}
