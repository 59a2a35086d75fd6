//! Keeps our builds out of the frameworks' caches on disk, and their cached builds out of our runs.
//!
//! A framework keys its cache by the options that it passes, and never sees the one that we add.

use std::ops::ControlFlow::{Break, Continue};

use gpuprof_record::Notice;
use gpuprof_record::job::from_environment;

use super::dynamic;
use crate::process;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compiler {
    Nvrtc,
    NvJitLink,
}

struct Cache {
    framework: &'static str,
    /// Part of the path of one of the framework's libraries.
    library: &'static str,
    /// Those whose output it holds.
    compilers: &'static [Compiler],
    variable: &'static str,
    /// The value that takes the usual cache out of use.
    diverted: fn() -> Option<String>,
}

/// Source text is seen only as it is compiled, so the caches of NVRTC's users are turned off.
/// Numba's also holds host code, and is moved instead.
const CACHES: [Cache; 3] = [
    Cache {
        framework: "CuPy",
        library: "/cupy/",
        compilers: &[Compiler::Nvrtc],
        variable: "CUPY_CACHE_IN_MEMORY",
        diverted: || Some("1".into()),
    },
    Cache {
        framework: "PyTorch",
        library: "/libtorch_cuda",
        compilers: &[Compiler::Nvrtc],
        variable: "USE_PYTORCH_KERNEL_CACHE",
        diverted: || Some("0".into()),
    },
    Cache {
        framework: "Numba",
        library: "/numba/",
        compilers: &[Compiler::Nvrtc, Compiler::NvJitLink],
        variable: "NUMBA_CACHE_DIR",
        diverted: || {
            let home = || Some(from_environment("HOME")? + "/.cache");
            Some(from_environment("XDG_CACHE_HOME").or_else(home)? + "/gpuprof/numba")
        },
    },
];

/// Sets each variable that the user has not.
pub fn divert(set_variable: impl Fn(&str, &str)) {
    for cache in &CACHES {
        if std::env::var_os(cache.variable).is_none()
            && let Some(value) = (cache.diverted)()
        {
            set_variable(cache.variable, &value);
        }
    }
}

/// Whether this compiler's output stays out of every cache that we know of. If not, a note says why.
pub fn are_diverted(compiler: Compiler) -> bool {
    let outbox = process::current().outbox;
    // Its cache is turned on from Python, where we cannot see it.
    if compiler == Compiler::NvJitLink && has_loaded("/jaxlib/") {
        outbox.note(Notice::JaxHasOwnSwitch);
        return false;
    }
    let in_use = CACHES.iter().find(|cache| {
        let is_diverted = |value| from_environment(cache.variable) == Some(value);
        cache.compilers.contains(&compiler)
            && !(cache.diverted)().is_some_and(is_diverted)
            && has_loaded(cache.library)
    });
    if let Some(cache) = in_use {
        outbox.note(Notice::JitCacheInUse {
            framework: cache.framework,
            variable: cache.variable,
        });
    }
    in_use.is_none()
}

pub fn has_loaded(path_part: &str) -> bool {
    let mut found = false;
    dynamic::each_object(|object| {
        found = String::from_utf8_lossy(object.path()).contains(path_part);
        if found { Break(()) } else { Continue(()) }
    });
    found
}
