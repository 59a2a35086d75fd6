//! What happens when the library is loaded. Most processes never use CUDA, so this does little:
//! it asks the driver and NVTX to call back, and leaves its descendants the identity of the run.

use std::ffi::{CStr, c_char, c_int};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gpuprof_process::environment::set as set_variable;
use gpuprof_process::loader;
use gpuprof_record::job::{self, ORIGIN_VARIABLE, Origin, RANK_LAUNCH_VARIABLE, from_environment};
use gpuprof_record::options::Options;

use crate::{clock, cuda, guard, hooks, process};

/// What was true at load. It never changes, so a forked child can use it.
pub struct Loaded {
    pub origin: Origin,
    /// The device and inode of stderr.
    pub stderr: Option<(u64, u64)>,
}

static LOADED: OnceLock<Loaded> = OnceLock::new();
static START_NS: AtomicU64 = AtomicU64::new(0);

/// `None` in a second copy of the library, which stays idle.
pub fn loaded() -> Option<&'static Loaded> {
    LOADED.get()
}

/// When this process was loaded or forked.
pub fn start_ns() -> u64 {
    START_NS.load(Relaxed)
}

#[cfg_attr(not(test), ctor::ctor(unsafe))]
#[cfg_attr(test, expect(dead_code))]
fn on_load() {
    gpuprof_process::find_sanitizer();
    guard::catch(|| {
        START_NS.store(clock::now_ns(), Relaxed);
        let Some(path) =
            loader::own_path().filter(|_| loader::is_first_to_define(c"gpuprof_is_loaded"))
        else {
            return;
        };
        LOADED.get_or_init(|| Loaded {
            origin: inherit_origin(),
            stderr: crate::writer::identity_of(libc::STDERR_FILENO),
        });
        // SAFETY: the handler only stores to atomics, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(on_fork_in_child)) };

        let (options, _) = Options::from_variables(|name| std::env::var_os(name));
        hooks::start(options.jit_info);
        claim_variable("NVTX_INJECTION64_PATH", path);
        if !claim_variable("CUDA_INJECTION64_PATH", path) {
            cuda::subscribe_early();
        }
    });
}

extern "C" fn on_fork_in_child() {
    START_NS.store(clock::now_ns(), Relaxed);
    process::forget();
}

/// The driver calls this inside `cuInit`.
#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> c_int {
    guard::catch(|| {
        cuda::begin();
        // CUPTI may be new, and another tool's `dlsym` may go past ours.
        hooks::review_objects();
    });
    1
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
    let held = from_environment(name).map(PathBuf::from);
    let free = held
        .as_ref()
        .is_none_or(|held| held.ends_with("libgpuprof.so"));
    if free {
        set_variable(name, &path.to_string_lossy());
    }
    free || held == Some(path)
}

fn inherit_origin() -> Origin {
    if let Some(launch) = job::new_rank_launch(&from_environment) {
        set_variable(RANK_LAUNCH_VARIABLE, &launch);
    }
    from_environment(ORIGIN_VARIABLE)
        .as_deref()
        .and_then(Origin::parse)
        .unwrap_or_else(|| {
            let program = std::env::args_os().next().unwrap_or_default();
            let origin = Origin::begin(&from_environment, program.as_ref());
            set_variable(ORIGIN_VARIABLE, &origin.to_variable());
            origin
        })
}
