//! What CUPTI hands to a subscriber's callback.

use std::ffi::{c_char, c_void};

use super::declare::{c_enums, c_structs};
use super::{Context, Handle, Status};

/// `data` points to the struct that `domain` names, and is valid during the call only.
pub type Callback =
    unsafe extern "C" fn(user_data: *mut c_void, domain: Domain, id: u32, data: *const c_void);

c_enums! {
    /// `STATE` is refused by CUPTI before 12.3.
    enum Domain: u32, "CUPTI_CB_DOMAIN_" {
        DRIVER_API = 1,
        RUNTIME_API = 2,
        RESOURCE = 3,
        SYNCHRONIZE = 4,
        NVTX = 5,
        STATE = 6,
    }

    enum CallbackSite: u32, "CUPTI_API_" {
        ENTER = 0,
        EXIT = 1,
    }

    enum ResourceId: u32, "CUPTI_CBID_RESOURCE_" {
        CONTEXT_CREATED = 1,
        CONTEXT_DESTROY_STARTING = 2,
        STREAM_CREATED = 3,
        STREAM_DESTROY_STARTING = 4,
        CU_INIT_FINISHED = 5,
        MODULE_LOADED = 6,
        MODULE_UNLOAD_STARTING = 7,
        MODULE_PROFILED = 8,
        GRAPH_CREATED = 9,
        GRAPH_DESTROY_STARTING = 10,
        GRAPH_CLONED = 11,
        GRAPHNODE_CREATE_STARTING = 12,
        GRAPHNODE_CREATED = 13,
        GRAPHNODE_DESTROY_STARTING = 14,
        GRAPHEXEC_CREATE_STARTING = 17,
        GRAPHEXEC_CREATED = 18,
        GRAPHEXEC_DESTROY_STARTING = 19,
        GRAPHNODE_CLONED = 20,
    }

    enum StateId: u32, "CUPTI_CBID_STATE_" {
        FATAL_ERROR = 1,
        ERROR = 2,
        WARNING = 3,
    }

    enum GraphNodeType: u32, "CU_GRAPH_NODE_TYPE_" {
        KERNEL = 0,
        MEMCPY = 1,
        MEMSET = 2,
        HOST = 3,
        GRAPH = 4,
        MEM_ALLOC = 10,
        CONDITIONAL = 13,
    }
}

c_structs! {
    /// The data of the driver and runtime domains.
    struct CallbackData: Whole "CUpti_CallbackData" {
        site: CallbackSite = "callbackSite",
        function_name: *const c_char = "functionName",
        /// Writing here on entry changes the call.
        params: *mut c_void = "functionParams",
        /// Valid on exit only.
        return_value: *mut c_void = "functionReturnValue",
        /// Valid for kernel launches only.
        symbol_name: *const c_char = "symbolName",
        context: Context = "context",
        context_uid: u32 = "contextUid",
        /// One word that is kept from a call's entry to its exit.
        correlation_data: *mut u64 = "correlationData",
        correlation_id: u32 = "correlationId",
    }

    struct ResourceData: Whole "CUpti_ResourceData" {
        context: Context = "context",
        stream: Handle = "resourceHandle.stream",
        /// A [`ModuleResourceData`] or a [`GraphData`] as the id says.
        descriptor: *mut c_void = "resourceDescriptor",
    }

    struct ModuleResourceData: Whole "CUpti_ModuleResourceData" {
        module_id: u32 = "moduleId",
        cubin_size: usize = "cubinSize",
        cubin: *const u8 = "pCubin",
    }

    struct GraphData: Whole "CUpti_GraphData" {
        graph: Handle = "graph",
        original_graph: Handle = "originalGraph",
        node: Handle = "node",
        original_node: Handle = "originalNode",
        node_type: GraphNodeType = "nodeType",
        dependency: Handle = "dependency",
        graph_exec: Handle = "graphExec",
    }

    struct StateData: Whole "CUpti_StateData" {
        status: Status = "notification.result",
        message: *const c_char = "notification.message",
    }
}
