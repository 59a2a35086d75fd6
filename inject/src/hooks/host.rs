//! The C entry points of the host side.

use std::ffi::{c_int, c_void};

use gpuprof_process::loader::Next;
use gpuprof_process::{Aside, Guest, guest};
use gpuprof_ranges::{Door, ExportTable, Module, Ranges, ThreadRanges};
use gpuprof_record::ThreadId;

use crate::process;

struct ThisProcess;

impl Door for ThisProcess {
    #[inline]
    fn with<T>(guest: Guest, body: impl FnOnce(&Ranges, &mut ThreadRanges) -> T) -> Option<T> {
        let process = process::existing().unwrap_or_else(|| guest.aside(process::current));
        process.host.with_ranges(guest, body)
    }

    fn naming(aside: Aside, thread: ThreadId) {
        (process::current(aside).host.program()).keep_given_name(aside, thread);
    }
}

/// Every library that includes NVTX's header calls this, at its first use of NVTX.
///
/// # Safety
/// `export_table` must be NVTX's `nvtxGetExportTable`.
#[unsafe(no_mangle)]
unsafe extern "C" fn InitializeInjectionNvtx2(export_table: ExportTable) -> c_int {
    // SAFETY: the caller's contract is passed on.
    let install = |aside| unsafe { gpuprof_ranges::install::<ThisProcess>(aside, export_table) };
    (guest::enter_aside(install) == Some(true)).into()
}

/// And this, at its first use of each of NVTX's extensions.
///
/// # Safety
/// `module` must be NVTX's description of the extension.
#[unsafe(no_mangle)]
unsafe extern "C" fn InitializeInjectionNvtxExtension(module: *const Module) -> c_int {
    // SAFETY: the caller's contract is passed on.
    let install =
        |aside| unsafe { gpuprof_ranges::install_extension::<ThisProcess>(aside, module) };
    (guest::enter_aside(install) == Some(true)).into()
}

/// Interposed, so that a launch learns of an unload without asking the loader: another library may
/// come to the same addresses. Unlike `dlopen` and `dlsym`, `dlclose` does not care who calls it.
///
/// # Safety
/// As for the C library's `dlclose`.
#[unsafe(no_mangle)]
unsafe extern "C" fn dlclose(handle: *mut c_void) -> c_int {
    static NEXT: Next = Next::new(c"dlclose");
    // SAFETY: the symbol is null or has this type.
    let next: Option<unsafe extern "C" fn(*mut c_void) -> c_int> =
        unsafe { std::mem::transmute(NEXT.get()) };
    // SAFETY: the caller's contract is passed on.
    let unload = || next.map_or(0, |next| unsafe { next(handle) });
    match process::existing() {
        Some(process) => process.host.program().while_unloading(unload),
        None => unload(),
    }
}
