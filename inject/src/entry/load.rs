//! What happens when the library is loaded. Most processes never use CUDA, so this does little:
//! it asks the driver and NVTX to call back, and leaves its descendants the identity of the run.

use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};

use gpuprof_process::{Heap, environment, guest, loader, signals};
use gpuprof_record::job::{self, ORIGIN_VARIABLE, Origin, RANK_LAUNCH_VARIABLE};
use gpuprof_record::options::Options;
use gpuprof_record::wire::SOCKET_VARIABLE;

use super::driver;
use crate::hooks;
use crate::process::{self, Loaded};
use crate::unseen::{INJECTION_VARIABLE, Witness};

#[global_allocator]
static HEAP: Heap = Heap::new();

#[cfg_attr(not(test), ctor::ctor(unsafe))]
#[cfg_attr(test, expect(dead_code))]
fn on_load() {
    gpuprof_process::find_sanitizer();
    guest::enter(|guest| {
        let Some(path) =
            loader::own_path().filter(|_| loader::is_first_to_define(c"gpuprof_is_loaded"))
        else {
            return;
        };
        if environment::get("GPUPROF_LIBC_HEAP").is_some() {
            HEAP.borrow_from_libc();
        }
        let socket = environment::get(SOCKET_VARIABLE).map(PathBuf::from);
        process::set_loaded(Loaded {
            origin: inherit_origin(),
            witness: Witness {
                folder: socket.as_deref().and_then(Path::parent).map(Box::from),
                stderr: gpuprof_writer::identity_of(libc::STDERR_FILENO),
            },
        });
        // SAFETY: the handler is safe in a signal handler, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(on_fork_in_child)) };

        let (options, _) = Options::from_variables(|name| std::env::var_os(name));
        hooks::start(&options);
        claim_variable("NVTX_INJECTION64_PATH", path);
        if !claim_variable(INJECTION_VARIABLE, path) {
            guest.aside(|aside| driver::subscribe_early(aside, &options));
        }
    });
}

extern "C" fn on_fork_in_child() {
    process::forget();
    signals::restore_defaults();
}

/// Without this, a program built with AddressSanitizer refuses to start behind any preloaded library.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const c_char {
    c"verify_asan_link_order=0".as_ptr()
}

/// Lets one copy of the library find another.
#[unsafe(no_mangle)]
extern "C" fn gpuprof_is_loaded() {}

/// Points an injection variable at this library, unless another tool has it.
fn claim_variable(name: &str, path: &CStr) -> bool {
    let path = PathBuf::from(path.to_string_lossy().into_owned());
    let path = if path.components().count() > 1 {
        std::path::absolute(&path).unwrap_or(path)
    } else {
        path
    };
    let held = environment::get(name).map(PathBuf::from);
    let free = held
        .as_ref()
        .is_none_or(|held| held.ends_with("libgpuprof.so"));
    if free {
        environment::set(name, &path.to_string_lossy());
    }
    free || held == Some(path)
}

fn inherit_origin() -> Origin {
    if let Some(launch) = job::new_rank_launch(&environment::get) {
        environment::set(RANK_LAUNCH_VARIABLE, &launch);
    }
    environment::get(ORIGIN_VARIABLE)
        .as_deref()
        .and_then(Origin::parse)
        .unwrap_or_else(|| {
            let program = std::env::args_os().next().unwrap_or_default();
            let origin = Origin::begin(&environment::get, program.as_ref());
            environment::set(ORIGIN_VARIABLE, &origin.to_variable());
            origin
        })
}
