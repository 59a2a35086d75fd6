//! CUPTI's numbers for callbacks and for kinds of record, and the ids of graph nodes.

use crate::ffi::{INVALID_VALUE, Outcome};
use crate::handles::Handle;

pub const DRIVER_DOMAIN: u32 = 1;

pub const COPY: u32 = 1;
pub const FILL: u32 = 2;
pub const SERIAL_KERNEL: u32 = 3;
pub const DEVICE: u32 = 8;
pub const KERNEL: u32 = 10;
pub const PEER_COPY: u32 = 22;
pub const MIGRATION: u32 = 25;

const NODE_TAG: usize = 1 << 62;

#[derive(Clone, Copy)]
pub enum Resource {
    ContextCreated = 1,
    ContextDestroyStarting = 2,
    StreamCreated = 3,
    StreamDestroyStarting = 4,
    InitFinished = 5,
    ModuleLoaded = 6,
    ModuleUnloadStarting = 7,
    GraphCreated = 9,
    GraphDestroyStarting = 10,
    NodeCreateStarting = 12,
    NodeCreated = 13,
    ExecutableCreateStarting = 17,
    ExecutableCreated = 18,
    ExecutableDestroyStarting = 19,
    NodeCloned = 20,
}

pub fn node_id(graph_id: u32, index: usize) -> u64 {
    u64::from(graph_id) << 32 | index as u64
}

pub fn node_handle(graph_id: u32, index: usize) -> Handle {
    Handle(NODE_TAG | node_id(graph_id, index) as usize)
}

pub fn id_of_node(node: Handle) -> Outcome<u64> {
    if node.0 & NODE_TAG == 0 {
        Err(INVALID_VALUE)
    } else {
        Ok((node.0 & !NODE_TAG) as u64)
    }
}
