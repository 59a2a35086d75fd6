//! Finding functions and error texts by name or number.

use super::call::Entry;
use super::{context, device, graph, launch, memory, module, stream};
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use std::ffi::{CStr, c_char, c_void};

const NOT_FOUND: i32 = 500;
const PER_THREAD_STREAM_FLAG: u64 = 2;

pub fn entries() -> impl Iterator<Item = &'static Entry> {
    [
        device::ENTRIES,
        context::ENTRIES,
        module::ENTRIES,
        launch::ENTRIES,
        stream::ENTRIES,
        memory::ENTRIES,
        graph::ENTRIES,
        ENTRIES,
    ]
    .into_iter()
    .flatten()
}

/// The CUDA version from which a plain name means this variant, where its signature is new.
fn since(name: &str) -> i32 {
    match name {
        "cuCtxCreate_v3" => 11_040,
        "cuGetProcAddress_v2" => 12_000,
        "cuCtxCreate_v4" => 12_050,
        "cuCtxGetDevice_v2" | "cuCtxSynchronize_v2" => 13_000,
        _ => 0,
    }
}

fn find(name: Ptr<u8>, version: i32, flags: u64) -> Outcome<Option<*const c_void>> {
    let name = String::from_utf8_lossy(&name.text()?).into_owned();
    let streams: &[&str] = if flags & PER_THREAD_STREAM_FLAG == 0 {
        &[""]
    } else {
        &["_ptsz", "_ptds", ""]
    };
    let variants = ["_v4", "_v3", "_v2", ""]
        .into_iter()
        .flat_map(|variant| streams.iter().map(move |stream| [variant, stream].concat()));
    let mut names = variants
        .map(|suffix| format!("{name}{suffix}"))
        .filter(|name| since(name) <= version);
    Ok(names
        .find_map(|name| entries().find(|entry| entry.name() == name))
        .map(|entry| entry.address))
}

fn error_name(code: i32) -> Outcome<&'static CStr> {
    Ok(match code {
        0 => c"CUDA_SUCCESS",
        1 => c"CUDA_ERROR_INVALID_VALUE",
        2 => c"CUDA_ERROR_OUT_OF_MEMORY",
        3 => c"CUDA_ERROR_NOT_INITIALIZED",
        100 => c"CUDA_ERROR_NO_DEVICE",
        101 => c"CUDA_ERROR_INVALID_DEVICE",
        201 => c"CUDA_ERROR_INVALID_CONTEXT",
        218 => c"CUDA_ERROR_INVALID_PTX",
        301 => c"CUDA_ERROR_FILE_NOT_FOUND",
        400 => c"CUDA_ERROR_INVALID_HANDLE",
        401 => c"CUDA_ERROR_ILLEGAL_STATE",
        500 => c"CUDA_ERROR_NOT_FOUND",
        600 => c"CUDA_ERROR_NOT_READY",
        900 => c"CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
        901 => c"CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
        _ => return Err(INVALID_VALUE),
    })
}

driver_api! {
    Anytime cuGetProcAddress = 626 => (name: Ptr<u8>, function: Ptr<*const c_void>, version: i32, flags: u64) {
        function.set(find(name, version, flags)?.ok_or(NOT_FOUND)?)
    }
    // Here an unknown name is a success with a null function.
    Anytime cuGetProcAddress_v2 = 677 => (name: Ptr<u8>, function: Ptr<*const c_void>, version: i32, flags: u64, result: Ptr<u32>) {
        let found = find(name, version, flags)?;
        result.set_if_wanted(found.is_none().into());
        function.set(found.unwrap_or(std::ptr::null()))
    }
    // The real NVRTC asks for the driver's cache this way, and crashes if the function is absent.
    Anytime cuGetExportTable = 135 => (_table: usize, _id: usize) { Err(NOT_FOUND) }
    Anytime cuGetErrorString = 372 | cuGetErrorName = 373 => (code: i32, text: Ptr<*const c_char>) { text.set(error_name(code)?.as_ptr()) }
}
