//! The driver's types, and the parameter blocks in which callbacks see its calls.
//! A call's `_ptsz` twin has the same block.

use std::ffi::{c_char, c_void};

use super::declare::{c_enums, c_structs};

/// A `CUcontext`.
#[repr(transparent)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Context(pub usize);

/// Any other opaque pointer: a module, library, function, stream, graph or node.
#[repr(transparent)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Handle(pub usize);

c_enums! {
    /// `CUresult`.
    enum DriverStatus: u32, "CUDA_" {
        SUCCESS = 0,
        ERROR_INVALID_VALUE = 1,
        ERROR_OUT_OF_MEMORY = 2,
        ERROR_NOT_INITIALIZED = 3,
        ERROR_DEINITIALIZED = 4,
        ERROR_STUB_LIBRARY = 34,
        ERROR_DEVICE_UNAVAILABLE = 46,
        ERROR_NO_DEVICE = 100,
        ERROR_INVALID_DEVICE = 101,
        ERROR_INVALID_IMAGE = 200,
        ERROR_INVALID_CONTEXT = 201,
        ERROR_NO_BINARY_FOR_GPU = 209,
        ERROR_INVALID_PTX = 218,
        ERROR_UNSUPPORTED_PTX_VERSION = 222,
        ERROR_NOT_FOUND = 500,
        ERROR_NOT_READY = 600,
        ERROR_LAUNCH_OUT_OF_RESOURCES = 701,
        ERROR_NOT_PERMITTED = 800,
        ERROR_NOT_SUPPORTED = 801,
        ERROR_SYSTEM_DRIVER_MISMATCH = 803,
        ERROR_STREAM_CAPTURE_INVALIDATED = 901,
        ERROR_UNKNOWN = 999,
    }

    enum JitOption: u32, "CU_JIT_" {
        MAX_REGISTERS = 0,
        THREADS_PER_BLOCK = 1,
        WALL_TIME = 2,
        INFO_LOG_BUFFER = 3,
        INFO_LOG_BUFFER_SIZE_BYTES = 4,
        ERROR_LOG_BUFFER = 5,
        ERROR_LOG_BUFFER_SIZE_BYTES = 6,
        OPTIMIZATION_LEVEL = 7,
        TARGET_FROM_CUCONTEXT = 8,
        TARGET = 9,
        FALLBACK_STRATEGY = 10,
        GENERATE_DEBUG_INFO = 11,
        LOG_VERBOSE = 12,
        GENERATE_LINE_INFO = 13,
        CACHE_MODE = 14,
    }

    enum JitInput: u32, "CU_JIT_INPUT_" {
        CUBIN = 0,
        PTX = 1,
        FATBINARY = 2,
        OBJECT = 3,
        LIBRARY = 4,
    }

    /// Clock rates are in kHz.
    enum DeviceAttribute: u32, "CU_DEVICE_ATTRIBUTE_" {
        CLOCK_RATE = 13,
        MULTIPROCESSOR_COUNT = 16,
        COMPUTE_MODE = 20,
        MEMORY_CLOCK_RATE = 36,
        GLOBAL_MEMORY_BUS_WIDTH = 37,
        MAX_THREADS_PER_MULTIPROCESSOR = 39,
        COMPUTE_CAPABILITY_MAJOR = 75,
        COMPUTE_CAPABILITY_MINOR = 76,
    }
}

c_structs! {
    struct LaunchKernelParams: Whole "cuLaunchKernel_params" {
        function: Handle = "f",
        grid_x: u32 = "gridDimX",
        grid_y: u32 = "gridDimY",
        grid_z: u32 = "gridDimZ",
        block_x: u32 = "blockDimX",
        block_y: u32 = "blockDimY",
        block_z: u32 = "blockDimZ",
        shared_bytes: u32 = "sharedMemBytes",
        stream: Handle = "hStream",
        kernel_params: *mut *mut c_void = "kernelParams",
        extra: *mut *mut c_void = "extra",
    }

    struct LaunchCooperativeKernelParams: Whole "cuLaunchCooperativeKernel_params" {
        function: Handle = "f",
        grid_x: u32 = "gridDimX",
        grid_y: u32 = "gridDimY",
        grid_z: u32 = "gridDimZ",
        block_x: u32 = "blockDimX",
        block_y: u32 = "blockDimY",
        block_z: u32 = "blockDimZ",
        shared_bytes: u32 = "sharedMemBytes",
        stream: Handle = "hStream",
        kernel_params: *mut *mut c_void = "kernelParams",
    }

    struct LaunchGridParams: Whole "cuLaunchGrid_params" {
        function: Handle = "f",
        grid_x: u32 = "grid_width",
        grid_y: u32 = "grid_height",
    }

    struct LaunchConfig: Whole "CUlaunchConfig" {
        grid_x: u32 = "gridDimX",
        grid_y: u32 = "gridDimY",
        grid_z: u32 = "gridDimZ",
        block_x: u32 = "blockDimX",
        block_y: u32 = "blockDimY",
        block_z: u32 = "blockDimZ",
        shared_bytes: u32 = "sharedMemBytes",
        stream: Handle = "hStream",
        attributes: *mut c_void = "attrs",
        attribute_count: u32 = "numAttrs",
    }

    struct LaunchKernelExParams: Whole "cuLaunchKernelEx_params" {
        config: *const LaunchConfig = "config",
        function: Handle = "f",
        kernel_params: *mut *mut c_void = "kernelParams",
        extra: *mut *mut c_void = "extra",
    }

    struct GraphLaunchParams: Whole "cuGraphLaunch_params" {
        graph_exec: Handle = "hGraph",
        stream: Handle = "hStream",
    }

    struct ModuleLoadDataParams: Whole "cuModuleLoadData_params" {
        module: *mut Handle = "module",
        image: *const c_void = "image",
    }

    struct ModuleLoadDataExParams: Whole "cuModuleLoadDataEx_params" {
        module: *mut Handle = "module",
        image: *const c_void = "image",
        option_count: u32 = "numOptions",
        options: *mut JitOption = "options",
        option_values: *mut *mut c_void = "optionValues",
    }

    struct LinkCreateParams: Whole "cuLinkCreate_v2_params" {
        option_count: u32 = "numOptions",
        options: *mut JitOption = "options",
        option_values: *mut *mut c_void = "optionValues",
        state: *mut Handle = "stateOut",
    }

    struct LinkAddDataParams: Whole "cuLinkAddData_v2_params" {
        state: Handle = "state",
        input: JitInput = "type",
        data: *mut c_void = "data",
        size: usize = "size",
        name: *const c_char = "name",
        option_count: u32 = "numOptions",
        options: *mut JitOption = "options",
        option_values: *mut *mut c_void = "optionValues",
    }

    struct LinkAddFileParams: Whole "cuLinkAddFile_v2_params" {
        state: Handle = "state",
        input: JitInput = "type",
        path: *const c_char = "path",
        option_count: u32 = "numOptions",
        options: *mut JitOption = "options",
        option_values: *mut *mut c_void = "optionValues",
    }

    struct LibraryLoadDataParams: Whole "cuLibraryLoadData_params" {
        library: *mut Handle = "library",
        code: *const c_void = "code",
        options: *mut JitOption = "jitOptions",
        option_values: *mut *mut c_void = "jitOptionsValues",
        option_count: u32 = "numJitOptions",
        library_options: *mut u32 = "libraryOptions",
        library_option_values: *mut *mut c_void = "libraryOptionValues",
        library_option_count: u32 = "numLibraryOptions",
    }

    struct ModuleGetFunctionParams: Whole "cuModuleGetFunction_params" {
        function: *mut Handle = "hfunc",
        module: Handle = "hmod",
        name: *const c_char = "name",
    }

    struct LibraryGetKernelParams: Whole "cuLibraryGetKernel_params" {
        kernel: *mut Handle = "pKernel",
        library: Handle = "library",
        name: *const c_char = "name",
    }

    struct LibraryGetModuleParams: Whole "cuLibraryGetModule_params" {
        module: *mut Handle = "pMod",
        library: Handle = "library",
    }

    struct KernelGetFunctionParams: Whole "cuKernelGetFunction_params" {
        function: *mut Handle = "pFunc",
        kernel: Handle = "kernel",
    }

    struct StreamBeginCaptureParams: Whole "cuStreamBeginCapture_v2_params" {
        stream: Handle = "hStream",
        mode: u32 = "mode",
    }

    struct StreamEndCaptureParams: Whole "cuStreamEndCapture_params" {
        stream: Handle = "hStream",
        graph: *mut Handle = "phGraph",
    }
}
