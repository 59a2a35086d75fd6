//! CUPTI calls that only answer a question.

use super::errors::INVALID_CONTEXT;
use crate::cubin::checksum;
use crate::ffi::{INVALID_VALUE, Name, Ptr, sized};
use crate::gpu::gpu;
use crate::handles::Handle;
use crate::settings::SETTINGS;
use crate::{caller, cubin, ids, tape};
use std::ffi::c_char;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct CrcParameters {
    size: usize,
    cubin_size: usize,
    cubin: Ptr<u8>,
    crc: u64,
}

cupti_api! {
    cuptiGetVersion(version: Ptr<u32>) { version.set(SETTINGS.cupti_version) }
    cuptiGetResultString(result: i32, text: Ptr<*const c_char>) { text.set(Name::intern(format!("CUPTI result {result}")).as_ptr()) }
    cuptiGetContextId(context: Handle, id: Ptr<u32>) { id.set(gpu().context(context).or(Err(INVALID_CONTEXT))?.id) }
    cuptiGetDeviceId(context: Handle, device: Ptr<u32>) {
        let context = if context == Handle::NULL { caller::context() } else { context };
        device.set(gpu().context(context).or(Err(INVALID_CONTEXT))?.device)
    }
    cuptiGetGraphId(graph: Handle, id: Ptr<u32>) { id.set(gpu().graphs.get(graph).or(Err(INVALID_VALUE))?.id) }
    cuptiGetGraphNodeId(node: Handle, id: Ptr<u64>) { id.set(ids::id_of_node(node)?) }
    cuptiGetCubinCrc(place: Ptr<CrcParameters>) {
        let parameters = sized(place)?;
        let bytes = parameters.cubin.bytes(parameters.cubin_size)?;
        let taped = tape::tape().and_then(|tape| tape.crcs.get(&cubin::crc(&bytes)).copied());
        place.set(CrcParameters { crc: taped.unwrap_or_else(|| checksum::sparse(&bytes)), ..parameters })
    }
    cuptiRegisterComputeCrcCallback(callback: Option<checksum::Callback>) { callback.map(checksum::register).ok_or(INVALID_VALUE) }
}
