//! JAX's CUDA plugin, which compiles its PTX with nvJitLink or by starting `ptxas`.
//!
//! XLA's own switch, `--xla_gpu_generate_line_info`, is of no use: old releases abort on it, and in
//! JAX 0.12 it fails the compilation of `argmax`. So the assembler is asked instead.

use std::ffi::{c_int, c_void};
use std::ptr::null;

use gpuprof_record::Notice;
use gpuprof_record::job::from_environment;

use super::caches::{self, Compiler};
use super::options::Options;
use super::wrappers::{List, Text};
use crate::{guard, process};

/// Part of the path of the plugin.
pub const PLUGIN: &str = "/jax_plugins/xla_cuda";

pub type Opaque = *mut c_void;

pub fn is_plugin(path: &[u8]) -> bool {
    path.windows(PLUGIN.len())
        .any(|part| part == PLUGIN.as_bytes())
}

/// Whether the user has set XLA's switch, either way, or its cache of single kernels, which cannot
/// be diverted.
pub fn is_settled_by_user() -> bool {
    const KERNEL_CACHE: &str = "xla_gpu_kernel_cache_file";
    const CACHES: &str = "JAX_PERSISTENT_CACHE_ENABLE_XLA_CACHES";
    let flags = flags().unwrap_or_default();
    if flags.contains("xla_gpu_generate_line_info") {
        return true;
    }
    let variable = if flags.contains(KERNEL_CACHE) {
        KERNEL_CACHE
    } else if from_environment(CACHES)
        .is_some_and(|caches| caches == "all" || caches.contains(KERNEL_CACHE))
    {
        CACHES
    } else {
        return false;
    };
    process::current().outbox.note(Notice::JitCacheInUse {
        framework: "XLA",
        variable,
    });
    true
}

/// A value that does not start with a dash names a file of flags.
fn flags() -> Option<String> {
    let value = from_environment("XLA_FLAGS")?;
    if value.trim_start().starts_with('-') {
        return Some(value);
    }
    // A pipe is XLA's to read.
    std::fs::metadata(&value).ok()?.is_file().then_some(())?;
    Some(String::from_utf8_lossy(&std::fs::read(value).ok()?).into_owned())
}

/// `posix_spawn` and `posix_spawnp`, as the plugin calls them.
///
/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn spawn(
    real: unsafe extern "C-unwind" fn(Opaque, Text, Opaque, Opaque, List, List) -> c_int,
    child: Opaque,
    program: Text,
    actions: Opaque,
    attributes: Opaque,
    words: List,
    environment: List,
) -> c_int {
    let ours = guard::catch(|| {
        // SAFETY: the program's name is a C string, and a null pointer ends its words.
        let (path, words) = unsafe {
            words.as_ref()?;
            let count = (0..).position(|index| (*words.add(index)).is_null())?;
            (
                super::options::string(program)?.to_bytes(),
                Options::read(count, words)?,
            )
        };
        let assembles = path.rsplit(|&byte| byte == b'/').next() == Some(b"ptxas")
            && words.has(&["o", "output-file"]);
        (assembles
            && !words.has(&["g", "device-debug", "lineinfo", "generate-line-info"])
            && caches::are_diverted(Compiler::Ptxas))
        .then(|| [words.with_line_info(), vec![null()]].concat())
    })
    .flatten();
    let words = ours.as_ref().map_or(words, Vec::as_ptr);
    // SAFETY: this is the plugin's own call, with at most one more word.
    unsafe { real(child, program, actions, attributes, words, environment) }
}
