//! What the user has told XLA.

use std::ffi::CStr;

use gpuprof_process::environment;
use gpuprof_record::Notice;
use gpuprof_record::outbox::Outbox;

/// Part of the path of JAX's CUDA plugin.
pub const PLUGIN: &CStr = c"/jax_plugins/xla_cuda";

/// Whether the user has set XLA's switch, either way, or its cache of single kernels, which cannot
/// be diverted.
pub fn is_settled_by_user(outbox: &Outbox) -> bool {
    const KERNEL_CACHE: &str = "xla_gpu_kernel_cache_file";
    const CACHES: &str = "JAX_PERSISTENT_CACHE_ENABLE_XLA_CACHES";
    let flags = flags().unwrap_or_default();
    if flags.contains("xla_gpu_generate_line_info") {
        return true;
    }
    let variable = if flags.contains(KERNEL_CACHE) {
        KERNEL_CACHE
    } else if environment::get(CACHES)
        .is_some_and(|caches| caches == "all" || caches.contains(KERNEL_CACHE))
    {
        CACHES
    } else {
        return false;
    };
    outbox.note(Notice::JitCacheInUse {
        framework: "XLA",
        variable,
    });
    true
}

/// A value that does not start with a dash names a file of flags.
fn flags() -> Option<String> {
    let value = environment::get("XLA_FLAGS")?;
    if value.trim_start().starts_with('-') {
        return Some(value);
    }
    // A pipe is XLA's to read.
    std::fs::metadata(&value).ok()?.is_file().then_some(())?;
    Some(String::from_utf8_lossy(&std::fs::read(value).ok()?).into_owned())
}
