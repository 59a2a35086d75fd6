//! The functions of NVTX's payload extension. NCCL ends some ranges with one of them.

use std::ffi::c_int;

use gpuprof_process::Aside;

use crate::entry::{Door, Function, aside, end_in, pop_with, push_in};
use crate::nccl;
use crate::payload::{Data, Schema};
use crate::text::Handle;

const PAYLOAD_MODULE: u16 = 2;
/// The versions whose structures are as in [`crate::payload`].
const COMPATIBLE: std::ops::RangeInclusive<u16> = 0x0103..=0x0104;

/// `nvtxExtModuleInfo_t`.
#[repr(C)]
pub struct Module {
    version: u16,
    size: u16,
    id: u16,
    compatibility: u16,
    segment_count: usize,
    segments: *const Segment,
}

/// `nvtxExtModuleSegment_t`.
#[repr(C)]
struct Segment {
    id: usize,
    slot_count: usize,
    slots: *mut Function,
}

/// Fills in a library's table, and returns whether the extension is one that we know.
///
/// # Safety
/// `module` must be what NVTX passed to `InitializeInjectionNvtxExtension`.
pub unsafe fn install_extension<D: Door>(_: Aside, module: *const Module) -> bool {
    let functions = [
        (0, register_schema::<D> as Function),
        (3, push::<D> as Function),
        (4, pop::<D> as Function),
        (6, end::<D> as Function),
    ];
    // SAFETY: the table is as NVTX's header describes it, and is used only within its size.
    let install = || unsafe {
        let module = module.as_ref().filter(|module| {
            module.id == PAYLOAD_MODULE
                && COMPATIBLE.contains(&module.compatibility)
                && module.segment_count > 0
        })?;
        let segment = module.segments.as_ref().filter(|it| !it.slots.is_null())?;
        for (index, function) in functions {
            if index < segment.slot_count {
                *segment.slots.add(index) = function;
            }
        }
        Some(())
    };
    install().is_some()
}

unsafe extern "C" fn register_schema<D: Door>(domain: Handle, schema: *const Schema) -> u64 {
    // SAFETY: NVTX requires a valid schema.
    let Some(schema) = (unsafe { schema.as_ref() }) else {
        return 0;
    };
    let id = aside::<D, _>(|aside, ranges, _| {
        let id = schema.id().unwrap_or_else(|| ranges.schemas.choose_id());
        if nccl::is_domain(domain) {
            // SAFETY: as above.
            ranges.schemas.add(aside, id, unsafe { schema.layout() });
        }
        id
    });
    id.unwrap_or(0)
}

/// Its name is somewhere in its payload. It is a range all the same, which a pop will end.
extern "C" fn push<D: Door>(domain: Handle, _: *const Data, _: usize) -> c_int {
    // SAFETY: a message may be null.
    unsafe { push_in::<D, *const std::ffi::c_char>(domain, std::ptr::null()) }
}

unsafe extern "C" fn pop<D: Door>(domain: Handle, data: *const Data, count: usize) -> c_int {
    // SAFETY: NVTX requires as many valid payloads as the count says.
    unsafe { pop_with::<D>(domain, data.as_ref().filter(|_| count > 0)) }
}

extern "C" fn end<D: Door>(domain: Handle, id: u64, _: *const Data, _: usize) {
    end_in::<D>(domain, id);
}
