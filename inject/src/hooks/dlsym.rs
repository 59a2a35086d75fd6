//! Our `dlsym`, by which we hear of newly opened libraries.
//!
//! `dlopen` is left alone, because it searches by its caller's run path, and nearly every `dlopen`
//! is followed by a `dlsym`. Ours changes no answer: it looks at the new objects, and then jumps to
//! the `dlsym` that the program would have had. The only lock it takes is the one that `dlsym` does.

use std::arch::naked_asm;
use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use gpuprof_process::loader::{self, List, Next, Redirects};
use gpuprof_process::{guest, trampoline};
use gpuprof_record::options::{JitInfo, Options};

use super::{compilers, pytorch, rival};

/// Unset until the constructor has run, and for good in a second copy of the library.
static WANTED: OnceLock<Wanted> = OnceLock::new();

struct Wanted {
    jit_info: JitInfo,
    pytorch: bool,
}

/// Only for the constructor.
pub fn start(options: &Options) {
    let (jit_info, pytorch) = (options.jit_info, options.pytorch);
    if jit_info != JitInfo::Off {
        gpuprof_forcing::compilers::divert_caches();
        gpuprof_forcing::compilers::pycuda::ask_for_line_info();
    }
    WANTED.get_or_init(|| Wanted { jit_info, pytorch });
    review_objects();
}

/// Takes the lock of `dlopen` and `dlsym`.
pub fn review_objects() {
    loader::look_up(c"gpuprof_review_objects");
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym() {
    trampoline!(before_dlsym)
}

/// Sanitizers and allocators come here before any constructor has run, or in the middle of setting
/// themselves up, when nothing may be called. They ask with `RTLD_NEXT`.
extern "C" fn before_dlsym(handle: *mut c_void, symbol: *const c_char) -> *mut c_void {
    static NEXT: Next = Next::new(c"dlsym");
    if handle != libc::RTLD_NEXT
        && let Some(wanted) = WANTED.get()
    {
        guest::enter(|_| review_objects());
        if wanted.pytorch {
            // SAFETY: the trampoline passes `dlsym`'s own arguments.
            unsafe { pytorch::before_lookup(symbol) };
        }
    }
    NEXT.get()
}

/// An indirect function, which nobody calls. To look it up is to have the loader run this resolver
/// under its own lock, and there is no other way to hold that lock.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn gpuprof_review_objects() {
    #[cfg(target_arch = "x86_64")]
    naked_asm!(".type gpuprof_review_objects, %gnu_indirect_function", "jmp {}", sym resolve);
    #[cfg(target_arch = "aarch64")]
    naked_asm!(".type gpuprof_review_objects, %gnu_indirect_function", "b {}", sym resolve);
}

extern "C" fn resolve() -> extern "C" fn() {
    extern "C" fn nothing() {}
    static REDIRECTS: Redirects = Redirects::new();
    guest::enter(|guest| {
        let jit_info = WANTED.get()?.jit_info;
        // SAFETY: nothing imports the function, so only `dlsym` comes here.
        let review = REDIRECTS.review(unsafe { List::held() }?)?;
        guest.aside(|_| {
            for object in review.new_objects() {
                rival::redirect(&review, object);
                if jit_info != JitInfo::Off {
                    compilers::redirect(&review, object);
                }
            }
        });
        Some(())
    });
    nothing
}
