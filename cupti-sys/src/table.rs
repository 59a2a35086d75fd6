//! The addresses of the CUPTI functions that we call.

use std::ffi::{c_char, c_void};

use libloading::os::unix::Library;

use crate::raw::*;

macro_rules! table {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case)]
        #[derive(Debug, Clone, Copy)]
        pub(crate) struct Table { $($name: Option<unsafe extern "C" fn($($type),*) -> Status>,)* }

        #[allow(non_snake_case)]
        impl Table {
            /// The table is valid while `library` stays loaded.
            pub(crate) fn of(library: &Library) -> Self {
                // SAFETY: each type is the function's prototype in NVIDIA's headers.
                unsafe { Self { $($name: library.get(stringify!($name)).ok().map(|f| *f),)* } }
            }

            fn has(&self, name: &str) -> bool {
                $((name == stringify!($name) && self.$name.is_some()))||*
            }

            $(pub(crate) unsafe fn $name(&self, $($argument: $type),*) -> crate::Result<()> {
                // SAFETY: the caller keeps the function's contract.
                let call = |function: unsafe extern "C" fn($($type),*) -> Status| unsafe { function($($argument),*) };
                self.$name.map_or(Status::API_NOT_IMPLEMENTED, call).of(stringify!($name))
            })*
        }
    };
}

table! {
    fn cuptiGetVersion(version: *mut u32);
    fn cuptiSubscribe(subscriber: *mut Handle, callback: Callback, user_data: *mut c_void);
    fn cuptiUnsubscribe(subscriber: Handle);
    fn cuptiEnableDomain(enable: u32, subscriber: Handle, domain: Domain);
    fn cuptiEnableCallback(enable: u32, subscriber: Handle, domain: Domain, id: u32);
    fn cuptiGetCallbackName(domain: Domain, id: u32, name: *mut *const c_char);
    fn cuptiGetContextId(context: Context, id: *mut u32);
    fn cuptiGetDeviceId(context: Context, id: *mut u32);
    fn cuptiGetGraphNodeId(node: Handle, id: *mut u64);
    fn cuptiGetCubinCrc(params: *mut CubinCrcParams);
    fn cuptiRegisterComputeCrcCallback(compute: ComputeChecksum);
    fn cuptiActivityRegisterCallbacks(requested: BufferRequested, completed: BufferCompleted);
    fn cuptiActivityRegisterTimestampCallback(clock: Clock);
    fn cuptiActivityEnable(kind: ActivityKind);
    fn cuptiActivityDisable(kind: ActivityKind);
    fn cuptiActivityEnableHWTrace(enable: u8);
    fn cuptiActivityFlushAll(flags: u32);
    fn cuptiActivityGetNextRecord(buffer: *mut u8, used: usize, record: *mut *mut u8);
    fn cuptiActivityGetNumDroppedRecords(context: Context, stream: u32, dropped: *mut usize);
    fn cuptiActivityConfigureUnifiedMemoryCounter(configs: *mut UnifiedMemoryConfig, count: u32);
    fn cuptiProfilerInitialize(params: *mut ProfilerInitializeParams);
    fn cuptiProfilerDeInitialize(params: *mut ProfilerDeinitializeParams);
    fn cuptiProfilerGetCounterAvailability(params: *mut CounterAvailabilityParams);
    fn cuptiPCSamplingEnable(params: *mut PcEnableParams);
    fn cuptiPCSamplingDisable(params: *mut PcDisableParams);
    fn cuptiPCSamplingGetNumStallReasons(params: *mut PcStallCountParams);
    fn cuptiPCSamplingGetStallReasons(params: *mut PcStallReasonsParams);
    fn cuptiPCSamplingSetConfigurationAttribute(params: *mut PcConfigurationParams);
    fn cuptiPCSamplingGetConfigurationAttribute(params: *mut PcConfigurationParams);
    fn cuptiPCSamplingGetData(params: *mut PcGetDataParams);
    fn cuptiDeviceGetChipName(params: *mut ChipNameParams);
    fn cuptiProfilerHostInitialize(params: *mut HostInitializeParams);
    fn cuptiProfilerHostDeinitialize(params: *mut HostDeinitializeParams);
    fn cuptiProfilerHostConfigAddMetrics(params: *mut HostAddMetricsParams);
    fn cuptiProfilerHostGetConfigImageSize(params: *mut HostConfigSizeParams);
    fn cuptiProfilerHostGetConfigImage(params: *mut HostConfigParams);
    fn cuptiProfilerHostGetNumOfPasses(params: *mut HostPassesParams);
    fn cuptiProfilerHostEvaluateToGpuValues(params: *mut HostEvaluateParams);
    fn cuptiPmSamplingGetCounterAvailability(params: *mut PmAvailabilityParams);
    fn cuptiPmSamplingEnable(params: *mut PmEnableParams);
    fn cuptiPmSamplingDisable(params: *mut PmDisableParams);
    fn cuptiPmSamplingStart(params: *mut PmStartParams);
    fn cuptiPmSamplingStop(params: *mut PmStopParams);
    fn cuptiPmSamplingSetConfig(params: *mut PmConfigParams);
    fn cuptiPmSamplingGetCounterDataSize(params: *mut PmDataSizeParams);
    fn cuptiPmSamplingCounterDataImageInitialize(params: *mut PmClearParams);
    fn cuptiPmSamplingDecodeData(params: *mut PmDecodeParams);
    fn cuptiPmSamplingGetCounterDataInfo(params: *mut PmDataInfoParams);
    fn cuptiPmSamplingCounterDataGetSampleInfo(params: *mut PmSampleInfoParams);
}

/// Without these not even timings can be had. The lack of any other costs one feature.
const ESSENTIAL: [&str; 8] = [
    "cuptiSubscribe",
    "cuptiEnableDomain",
    "cuptiEnableCallback",
    "cuptiGetCallbackName",
    "cuptiActivityRegisterCallbacks",
    "cuptiActivityEnable",
    "cuptiActivityFlushAll",
    "cuptiActivityGetNextRecord",
];

impl Table {
    pub(crate) fn missing_essential(&self) -> Option<&'static str> {
        ESSENTIAL.into_iter().find(|name| !self.has(name))
    }
}
