//! Keeps our builds out of the frameworks' caches on disk, and their cached builds out of our runs.
//!
//! A framework keys its cache by the options that it passes, and never sees the one that we add.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gpuprof_process::environment;
use gpuprof_record::Notice;
use gpuprof_record::outbox::Outbox;

use super::xla_flags;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    Nvrtc,
    NvJitLink,
    /// As JAX starts it.
    Ptxas,
}

struct Cache {
    framework: &'static str,
    /// Part of the path of one of the framework's libraries.
    library: &'static CStr,
    /// Those whose output it holds.
    compilers: &'static [Compiler],
    variables: &'static [&'static str],
    /// The value of each that takes the usual cache out of use.
    diverted: fn() -> Option<String>,
}

/// Source text is seen only as it is compiled, so the caches of NVRTC's users are turned off.
/// Numba's also holds host code, and is moved instead.
///
/// JAX's is still read, and only takes nothing new. A model may need many minutes to compile, and a
/// rank that compiles can wait for ever on ranks that found the result in the cache.
const CACHES: [Cache; 4] = [
    Cache {
        framework: "CuPy",
        library: c"/cupy/",
        compilers: &[Compiler::Nvrtc],
        variables: &["CUPY_CACHE_IN_MEMORY"],
        diverted: || Some("1".into()),
    },
    Cache {
        framework: "PyTorch",
        library: c"/libtorch_cuda",
        compilers: &[Compiler::Nvrtc],
        variables: &["USE_PYTORCH_KERNEL_CACHE"],
        diverted: || Some("0".into()),
    },
    Cache {
        framework: "Numba",
        library: c"/numba/",
        compilers: &[Compiler::Nvrtc, Compiler::NvJitLink],
        variables: &["NUMBA_CACHE_DIR"],
        diverted: || {
            let home = || Some(environment::get("HOME")? + "/.cache");
            Some(environment::get("XDG_CACHE_HOME").or_else(home)? + "/gpuprof/numba")
        },
    },
    Cache {
        framework: "JAX",
        library: xla_flags::PLUGIN,
        compilers: &[Compiler::Nvrtc, Compiler::NvJitLink, Compiler::Ptxas],
        // Either is enough, and a program may set one of them for itself.
        variables: &[
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS",
            "JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES",
        ],
        diverted: || Some("1000000000000".into()),
    },
];

/// Sets the variables of each cache, unless the user has set one of them. Only for the constructor.
pub fn divert() {
    for cache in &CACHES {
        if (cache.variables.iter()).all(|variable| std::env::var_os(variable).is_none())
            && let Some(value) = (cache.diverted)()
        {
            for variable in cache.variables {
                environment::set(variable, &value);
            }
        }
    }
}

/// The frameworks that this process has loaded.
#[derive(Default)]
pub struct Frameworks([AtomicBool; CACHES.len()]);

impl Frameworks {
    pub const fn new() -> Self {
        Self([const { AtomicBool::new(false) }; _])
    }

    /// Takes the path of a loaded object.
    pub(super) fn add(&self, path: &CStr) {
        for (cache, is_loaded) in CACHES.iter().zip(&self.0) {
            // SAFETY: both are C strings.
            if !unsafe { libc::strstr(path.as_ptr(), cache.library.as_ptr()) }.is_null() {
                is_loaded.store(true, Relaxed);
            }
        }
    }

    fn caches_of(&self, compiler: Compiler) -> impl Iterator<Item = &'static Cache> {
        let all = CACHES.iter().zip(&self.0);
        all.filter(move |(cache, loaded)| {
            loaded.load(Relaxed) && cache.compilers.contains(&compiler)
        })
        .map(|(cache, _)| cache)
    }

    pub(super) fn are_diverted(&self, compiler: Compiler, outbox: &Outbox) -> bool {
        if compiler != Compiler::Nvrtc
            && (self.caches_of(compiler)).any(|cache| cache.library == xla_flags::PLUGIN)
            && xla_flags::is_settled_by_user(outbox)
        {
            return false;
        }
        let in_use = self.caches_of(compiler).find_map(Cache::in_use);
        in_use.map(|notice| outbox.note(notice)).is_none()
    }
}

impl Cache {
    fn in_use(&self) -> Option<Notice> {
        let diverted = (self.diverted)();
        let kept = (self.variables.iter())
            .filter(|variable| diverted.is_none() || environment::get(variable) != diverted);
        Some(Notice::JitCacheInUse {
            framework: self.framework,
            // The one that the user has set is the one to name.
            variable: kept.max_by_key(|variable| environment::get(variable).is_some())?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_matters_once_its_framework_is_loaded_and_only_for_its_compilers() {
        let frameworks = Frameworks::new();
        let names =
            |compiler| Vec::from_iter(frameworks.caches_of(compiler).map(|it| it.framework));
        frameworks.add(c"/lib/libcupy_like.so");
        assert!(names(Compiler::Nvrtc).is_empty());
        frameworks.add(c"/site-packages/cupy/_core/core.so");
        assert_eq!(names(Compiler::Nvrtc), ["CuPy"]);
        assert!(names(Compiler::NvJitLink).is_empty());
    }
}
