//! Finding functions and error texts by name or number.

use crate::catalog::{FUNCTIONS, Function};
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::settings::SETTINGS;
use std::ffi::{CStr, c_char, c_void};

const NOT_FOUND: i32 = 500;
const PER_THREAD_STREAM_FLAG: u64 = 2;

/// `CUdriverProcAddressQueryResult`.
#[repr(u32)]
pub enum Search {
    Found = 0,
    NoSuchSymbol = 1,
    VersionTooOld = 2,
}

/// The newest variant that this CUDA version has. One for per-thread streams wins if it is asked for.
fn find(name: Ptr<u8>, version: i32, flags: u64) -> Outcome<(*const c_void, Search)> {
    let name = name.text()?;
    if version > SETTINGS.driver_version {
        return Err(INVALID_VALUE);
    }
    let per_thread = |function: &Function| function.name().contains("_pt");
    let variants = FUNCTIONS.iter().filter(|function| {
        let suffix = function.name().as_bytes().strip_prefix(&name[..]);
        matches!(suffix, Some([] | [b'_', ..]))
            && (flags & PER_THREAD_STREAM_FLAG != 0 || !per_thread(function))
    });
    let known = variants.clone().next().is_some();
    let best = variants
        .filter(|function| function.since <= version)
        .max_by_key(|function| (per_thread(function), function.since));
    Ok(match best {
        Some(function) => (function.address as *const c_void, Search::Found),
        None if known => (std::ptr::null(), Search::VersionTooOld),
        None => (std::ptr::null(), Search::NoSuchSymbol),
    })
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
        801 => c"CUDA_ERROR_NOT_SUPPORTED",
        900 => c"CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED",
        901 => c"CUDA_ERROR_STREAM_CAPTURE_INVALIDATED",
        _ => return Err(INVALID_VALUE),
    })
}

driver_api! {
    Anytime cuGetProcAddress = 626 => (name: Ptr<u8>, function: Ptr<*const c_void>, version: i32, flags: u64) {
        match find(name, version, flags)? {
            (address, Search::Found) => function.set(address),
            _ => Err(NOT_FOUND),
        }
    }
    // Here an unknown name is a success with a null function.
    Anytime cuGetProcAddress_v2 = 677 => (name: Ptr<u8>, function: Ptr<*const c_void>, version: i32, flags: u64, result: Ptr<Search>) {
        let (address, search) = find(name, version, flags)?;
        result.set_if_wanted(search);
        function.set(address)
    }
    // The real NVRTC asks for the driver's cache this way, and crashes if the function is absent.
    Anytime cuGetExportTable = 135 => (_table: usize, _id: usize) { Err(NOT_FOUND) }
    Anytime cuGetErrorString = 372 | cuGetErrorName = 373 => (code: i32, text: Ptr<*const c_char>) { text.set(error_name(code)?.as_ptr()) }
}
