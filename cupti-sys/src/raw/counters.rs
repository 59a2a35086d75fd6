//! The structs of PM sampling, and of the host-side calls that plan and evaluate it.

use std::ffi::{c_char, c_void};

use super::Handle;
use super::declare::{c_constants, c_enums, c_structs};

c_enums! {
    enum ProfilerType: u32, "CUPTI_PROFILER_TYPE_" {
        PM_SAMPLING = 1,
    }

    enum TriggerMode: u32, "CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_" {
        SYSCLK_INTERVAL = 0,
        TIME_INTERVAL = 1,
    }

    enum DecodeStop: u32, "CUPTI_PM_SAMPLING_DECODE_STOP_REASON_" {
        COUNTER_DATA_FULL = 1,
    }
}

c_constants! {
    /// CUPTI wants a struct's size without its closing padding.
    PM_DECODE_PARAMS_BYTES: usize = 45, "CUpti_PmSampling_DecodeData_Params_STRUCT_SIZE";
}

/// Declares structs that all begin with their size and a private pointer.
macro_rules! sized_structs {
    ($(struct $name:ident: $extent:ident $c_name:literal { $($field:ident: $type:ty = $c_field:literal,)* })*) => {
        c_structs! {$(
            struct $name: $extent $c_name {
                size: usize = "structSize",
                private: *mut c_void = "pPriv",
                $($field: $type = $c_field,)*
            }
        )*}
    };
}

sized_structs! {
    struct ChipNameParams: Whole "CUpti_Device_GetChipName_Params" {
        device_index: usize = "deviceIndex",
        chip: *const c_char = "pChipName",
    }
    struct HostInitializeParams: Prefix "CUpti_Profiler_Host_Initialize_Params" {
        kind: ProfilerType = "profilerType",
        chip: *const c_char = "pChipName",
        availability: *const u8 = "pCounterAvailabilityImage",
        host: Handle = "pHostObject",
    }
    struct HostDeinitializeParams: Whole "CUpti_Profiler_Host_Deinitialize_Params" {
        host: Handle = "pHostObject",
    }
    struct HostAddMetricsParams: Whole "CUpti_Profiler_Host_ConfigAddMetrics_Params" {
        host: Handle = "pHostObject",
        metrics: *const *const c_char = "ppMetricNames",
        metric_count: usize = "numMetrics",
    }
    struct HostConfigSizeParams: Whole "CUpti_Profiler_Host_GetConfigImageSize_Params" {
        host: Handle = "pHostObject",
        config_size: usize = "configImageSize",
    }
    struct HostConfigParams: Whole "CUpti_Profiler_Host_GetConfigImage_Params" {
        host: Handle = "pHostObject",
        config_size: usize = "configImageSize",
        config: *mut u8 = "pConfigImage",
    }
    struct HostPassesParams: Whole "CUpti_Profiler_Host_GetNumOfPasses_Params" {
        config_size: usize = "configImageSize",
        config: *mut u8 = "pConfigImage",
        passes: usize = "numOfPasses",
    }
    struct HostEvaluateParams: Whole "CUpti_Profiler_Host_EvaluateToGpuValues_Params" {
        host: Handle = "pHostObject",
        data: *const u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        index: usize = "rangeIndex",
        metrics: *const *const c_char = "ppMetricNames",
        metric_count: usize = "numMetrics",
        values: *mut f64 = "pMetricValues",
    }
    struct PmAvailabilityParams: Whole "CUpti_PmSampling_GetCounterAvailability_Params" {
        device_index: usize = "deviceIndex",
        image_size: usize = "counterAvailabilityImageSize",
        image: *mut u8 = "pCounterAvailabilityImage",
    }
    struct PmEnableParams: Whole "CUpti_PmSampling_Enable_Params" {
        device_index: usize = "deviceIndex",
        sampler: Handle = "pPmSamplingObject",
    }
    struct PmDisableParams: Whole "CUpti_PmSampling_Disable_Params" {
        sampler: Handle = "pPmSamplingObject",
    }
    struct PmStartParams: Whole "CUpti_PmSampling_Start_Params" {
        sampler: Handle = "pPmSamplingObject",
    }
    struct PmStopParams: Whole "CUpti_PmSampling_Stop_Params" {
        sampler: Handle = "pPmSamplingObject",
    }
    struct PmConfigParams: Whole "CUpti_PmSampling_SetConfig_Params" {
        sampler: Handle = "pPmSamplingObject",
        config_size: usize = "configSize",
        config: *const u8 = "pConfig",
        hardware_buffer_bytes: usize = "hardwareBufferSize",
        interval: u64 = "samplingInterval",
        trigger: TriggerMode = "triggerMode",
        append_mode: u32 = "hwBufferAppendMode",
    }
    struct PmDataSizeParams: Whole "CUpti_PmSampling_GetCounterDataSize_Params" {
        sampler: Handle = "pPmSamplingObject",
        metrics: *const *const c_char = "pMetricNames",
        metric_count: usize = "numMetrics",
        max_samples: u32 = "maxSamples",
        data_size: usize = "counterDataSize",
    }
    struct PmClearParams: Whole "CUpti_PmSampling_CounterDataImage_Initialize_Params" {
        sampler: Handle = "pPmSamplingObject",
        data_size: usize = "counterDataSize",
        data: *mut u8 = "pCounterData",
    }
    struct PmDecodeParams: Whole "CUpti_PmSampling_DecodeData_Params" {
        sampler: Handle = "pPmSamplingObject",
        data: *mut u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        stop: DecodeStop = "decodeStopReason",
        overflow: u8 = "overflow",
    }
    struct PmDataInfoParams: Whole "CUpti_PmSampling_GetCounterDataInfo_Params" {
        data: *const u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        total: usize = "numTotalSamples",
        populated: usize = "numPopulatedSamples",
        completed: usize = "numCompletedSamples",
    }
    struct PmSampleInfoParams: Whole "CUpti_PmSampling_CounterData_GetSampleInfo_Params" {
        sampler: Handle = "pPmSamplingObject",
        data: *const u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        index: usize = "sampleIndex",
        start: u64 = "startTimestamp",
        end: u64 = "endTimestamp",
    }
}
