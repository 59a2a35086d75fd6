//! Our `dlsym`.
//!
//! The C library answers `RTLD_NEXT` and `RTLD_DEFAULT` according to the return address. So ours is
//! a trampoline, which only chooses a function and jumps to it. It is also how we hear of newly
//! opened libraries: `dlopen` is left alone, and nearly every `dlopen` is followed by a `dlsym`.

use std::arch::naked_asm;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use super::imports;
use super::wrappers::{self, Function};
use crate::guard;
use crate::interpose::trampoline;

type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;

/// The oldest version of the symbol, which every later C library keeps.
#[cfg(target_arch = "x86_64")]
const VERSION: &CStr = c"GLIBC_2.2.5";
#[cfg(target_arch = "aarch64")]
const VERSION: &CStr = c"GLIBC_2.17";

static NEXT: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
static STARTED: AtomicBool = AtomicBool::new(false);
static FORKED: AtomicBool = AtomicBool::new(false);

pub fn start() {
    STARTED.store(true, Relaxed);
    imports::redirect_new();
}

pub fn after_fork() {
    FORKED.store(true, Relaxed);
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym() {
    trampoline!(choose)
}

/// Sanitizers and allocators come here before any constructor has run, when next to nothing of the
/// C library may be called.
unsafe extern "C" fn choose(handle: *mut c_void, name: *const c_char) -> Dlsym {
    let wraps = || {
        // SAFETY: these are the arguments of a call to `dlsym`.
        unsafe {
            if may_list_objects(handle) {
                imports::redirect_new();
            }
            let name = CStr::from_ptr(name);
            // What we cannot see from here, the caller may: then it must ask for itself.
            Function::named(name).is_some_and(|function| function != Function::Spawn)
                && !find(handle, name).is_null()
        }
    };
    if STARTED.load(Relaxed) && handle != libc::RTLD_NEXT && guard::catch(wraps) == Some(true) {
        find_wrapped
    } else {
        next()
    }
}

/// Listing the loaded objects takes a lock that `fork` does not reset, and that `dlsym` alone would
/// not take. So a forked child does it only for a library that brings a compiler with it.
unsafe fn may_list_objects(handle: *mut c_void) -> bool {
    // SAFETY: the caller vouches for the handle.
    let has = |name| !unsafe { find(handle, name) }.is_null();
    !FORKED.load(Relaxed)
        || handle != libc::RTLD_DEFAULT
            && [c"nvrtcVersion", c"nvJitLinkVersion", c"GetPjrtApi"]
                .into_iter()
                .any(has)
}

unsafe extern "C" fn find_wrapped(handle: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: these are the arguments of a call to `dlsym`.
    let (real, name) = unsafe { (next()(handle, name), CStr::from_ptr(name)) };
    Function::named(name).map_or(real, |function| wrappers::wrap(function, real))
}

/// `dlsym` without our wrappers.
///
/// # Safety
/// `handle` is one that `dlsym` takes.
pub unsafe fn find(handle: *mut c_void, name: &CStr) -> *mut c_void {
    // SAFETY: the caller vouches for the handle.
    unsafe { next()(handle, name.as_ptr()) }
}

/// Looks in a library that is loaded already, by its path or soname.
pub fn find_in(library: &CStr, name: &CStr) -> *mut c_void {
    // SAFETY: nothing is loaded, and the handle is used only while it is open.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if handle.is_null() {
            return null_mut();
        }
        let found = find(handle, name);
        libc::dlclose(handle);
        found
    }
}

/// The `dlsym` that the program would have had: another preloaded library's, or the C library's.
fn next() -> Dlsym {
    // SAFETY: both lookups are of `dlsym`, which the C library always has, in that version.
    unsafe {
        if NEXT.load(Relaxed).is_null() {
            let libc_own = libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), VERSION.as_ptr());
            let libc_own = std::mem::transmute::<*mut c_void, Dlsym>(libc_own);
            NEXT.store(libc_own(libc::RTLD_NEXT, c"dlsym".as_ptr()), Relaxed);
        }
        std::mem::transmute::<*mut c_void, Dlsym>(NEXT.load(Relaxed))
    }
}
