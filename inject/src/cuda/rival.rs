//! Notices when a profiler in the program asks for CUPTI after we have it.
//!
//! CUPTI has one subscriber, and tells only the latecomer. So we stand in front of its subscribe
//! functions, pass each call on unchanged, and look at the result.

use std::arch::naked_asm;
use std::ffi::{CStr, c_void};

use cupti_sys::Status;
use gpuprof_record::Notice;

use crate::{guard, load};

/// Both functions take pointers only; the older one ignores the fourth.
type Subscribe = unsafe extern "C" fn(usize, usize, usize, usize) -> Status;

macro_rules! watch {
    ($name:ident, $text:literal) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name() {
            extern "C" fn with_caller(a: usize, b: usize, c: usize, d: usize, caller: *const c_void) -> Status {
                pass_on($text, [a, b, c, d], caller)
            }
            #[cfg(target_arch = "x86_64")]
            naked_asm!("mov r8, [rsp]", "jmp {}", sym with_caller);
            #[cfg(target_arch = "aarch64")]
            naked_asm!("mov x4, x30", "b {}", sym with_caller);
        }
    };
}

watch!(cuptiSubscribe, c"cuptiSubscribe");
watch!(cuptiSubscribe_v2, c"cuptiSubscribe_v2");

fn pass_on(name: &CStr, [a, b, c, d]: [usize; 4], caller: *const c_void) -> Status {
    let Some(original) = guard::catch(|| original(name, caller)).flatten() else {
        return Status::NOT_INITIALIZED;
    };
    // SAFETY: these are the program's own arguments for this function.
    let status = unsafe { original(a, b, c, d) };
    if let (Status::MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, Some(cuda)) = (status, super::existing()) {
        guard::catch(|| cuda.session.note(Notice::SubscriberRefused));
    }
    status
}

/// The definition that the loader would have chosen: a global one, else one among the caller's own
/// dependencies, as for a Python extension. After a tail call the caller is unknown, and any loaded
/// CUPTI serves.
fn original(name: &CStr, caller: *const c_void) -> Option<Subscribe> {
    let own_base = load::own_image()?.dli_fbase;
    let is_foreign = |function: &*mut c_void| {
        load::image_at(*function).is_some_and(|image| image.dli_fbase != own_base)
    };
    let libraries = [
        load::image_at(caller).map(|image| image.dli_fname),
        Some(c"libcupti.so.13".as_ptr()),
        Some(c"libcupti.so.12".as_ptr()),
    ];
    // SAFETY: the names are C strings, `RTLD_NOLOAD` loads nothing, and the symbol has this prototype.
    unsafe {
        let handles = libraries
            .into_iter()
            .flatten()
            .map(|library| libc::dlopen(library, libc::RTLD_LAZY | libc::RTLD_NOLOAD));
        let scopes =
            std::iter::once(libc::RTLD_NEXT).chain(handles.filter(|handle| !handle.is_null()));
        let function = scopes
            .map(|scope| libc::dlsym(scope, name.as_ptr()))
            .find(is_foreign)?;
        Some(std::mem::transmute::<*mut c_void, Subscribe>(function))
    }
}
