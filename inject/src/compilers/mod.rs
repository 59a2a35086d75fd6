//! Adds line info to what NVRTC, nvJitLink and JAX compile, and keeps the source that NVRTC is given.
//!
//! The library exports none of their names, so a program that probes for them finds what it found
//! before. A wrapper takes a function's place only where the loader has found the real one: in the
//! answer of `dlsym`, and in the import tables of the objects that link it.

mod caches;
mod dlsym;
mod dynamic;
mod imports;
mod nvjitlink;
mod nvrtc;
mod options;
mod ptx;
mod texts;
mod wrappers;
mod xla;

use gpuprof_record::options::{JitInfo, Options};

pub use self::dlsym::after_fork;
pub use self::texts::Texts;

/// Runs at load, in every process.
pub fn start(set_variable: impl Fn(&str, &str)) {
    let (options, _) = Options::from_variables(|name| std::env::var_os(name));
    if options.jit_info != JitInfo::Off {
        caches::divert(set_variable);
        dlsym::start();
    }
}
