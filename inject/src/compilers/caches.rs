//! Keeps our builds out of the frameworks' caches on disk, and their cached builds out of our runs.
//!
//! A framework keys its cache by the options that it passes, and never sees the one that we add.

use std::ops::ControlFlow::{Break, Continue};

use gpuprof_record::Notice;
use gpuprof_record::job::from_environment;

use super::{dynamic, xla};
use crate::process;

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
    library: &'static str,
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
        library: "/cupy/",
        compilers: &[Compiler::Nvrtc],
        variables: &["CUPY_CACHE_IN_MEMORY"],
        diverted: || Some("1".into()),
    },
    Cache {
        framework: "PyTorch",
        library: "/libtorch_cuda",
        compilers: &[Compiler::Nvrtc],
        variables: &["USE_PYTORCH_KERNEL_CACHE"],
        diverted: || Some("0".into()),
    },
    Cache {
        framework: "Numba",
        library: "/numba/",
        compilers: &[Compiler::Nvrtc, Compiler::NvJitLink],
        variables: &["NUMBA_CACHE_DIR"],
        diverted: || {
            let home = || Some(from_environment("HOME")? + "/.cache");
            Some(from_environment("XDG_CACHE_HOME").or_else(home)? + "/gpuprof/numba")
        },
    },
    Cache {
        framework: "JAX",
        library: xla::PLUGIN,
        compilers: &[Compiler::Nvrtc, Compiler::NvJitLink, Compiler::Ptxas],
        // Either is enough, and a program may set one of them for itself.
        variables: &[
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS",
            "JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES",
        ],
        diverted: || Some("1000000000000".into()),
    },
];

/// Sets the variables of each cache, unless the user has set one of them.
pub fn divert(set_variable: impl Fn(&str, &str)) {
    for cache in &CACHES {
        if (cache.variables.iter()).all(|variable| std::env::var_os(variable).is_none())
            && let Some(value) = (cache.diverted)()
        {
            for variable in cache.variables {
                set_variable(variable, &value);
            }
        }
    }
}

/// Whether this compiler's output stays out of every cache that we know of. If not, a note says why.
pub fn are_diverted(compiler: Compiler) -> bool {
    if compiler != Compiler::Nvrtc && has_loaded(xla::PLUGIN) && xla::is_settled_by_user() {
        return false;
    }
    let in_use = CACHES.iter().find_map(|cache| {
        let diverted = (cache.diverted)();
        let kept = (cache.variables.iter())
            .filter(|variable| diverted.is_none() || from_environment(variable) != diverted);
        // The one that the user has set is the one to name.
        let variable = kept.max_by_key(|variable| from_environment(variable).is_some())?;
        (cache.compilers.contains(&compiler) && has_loaded(cache.library)).then_some(
            Notice::JitCacheInUse {
                framework: cache.framework,
                variable,
            },
        )
    });
    in_use
        .map(|notice| process::current().outbox.note(notice))
        .is_none()
}

fn has_loaded(path_part: &str) -> bool {
    let mut found = false;
    dynamic::each_object(|object| {
        found = String::from_utf8_lossy(object.path()).contains(path_part);
        if found { Break(()) } else { Continue(()) }
    });
    found
}
