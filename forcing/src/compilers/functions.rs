//! Which functions are stood in for, and where.

use std::ffi::CStr;

use gpuprof_process::loader::{Object, Pool, Review};

use super::caches::Frameworks;
use super::xla_flags;

/// The wrappers that call [`nvrtc`](super::nvrtc), [`nvjitlink`](super::nvjitlink) and
/// [`xla`](super::xla).
pub struct Pools {
    pub create_program: &'static Pool,
    pub compile_program: &'static Pool,
    pub destroy_program: &'static Pool,
    pub create_link: &'static Pool,
    /// For JAX's plugin alone.
    pub spawn: &'static Pool,
}

impl Pools {
    /// Takes note of an object that has been loaded, and redirects what it has of ours.
    ///
    /// # Safety
    /// Each pool's wrappers have the prototype of the function that the pool is named for.
    pub unsafe fn redirect<'a>(&self, review: &Review<'a>, object: &'a Object, seen: &Frameworks) {
        seen.add(object.path());
        // SAFETY: the caller vouches for the pools.
        unsafe {
            if is_compiler(object) {
                review.definitions(object, |name| self.named(name));
            }
            if object.path_contains(xla_flags::PLUGIN) {
                review.import(object, c"posix_spawn", self.spawn);
                review.import(object, c"posix_spawnp", self.spawn);
            }
        }
    }

    fn named(&self, name: &CStr) -> Option<&'static Pool> {
        match name.to_bytes() {
            b"nvrtcCreateProgram" => Some(self.create_program),
            b"nvrtcCompileProgram" => Some(self.compile_program),
            b"nvrtcDestroyProgram" => Some(self.destroy_program),
            name => creates_link(name).then_some(self.create_link),
        }
    }
}

/// Wheels rename the libraries that they bundle. Early releases of nvJitLink have only numbered names.
fn is_compiler(object: &Object) -> bool {
    [c"nvrtcCompileProgram", c"nvJitLinkCreate"]
        .iter()
        .any(|name| object.function(name).is_some())
        || object.path_contains(c"libnvJitLink")
}

fn creates_link(name: &[u8]) -> bool {
    let is_release = |end: &[u8]| end.iter().all(|&it| it == b'_' || it.is_ascii_digit());
    name == b"nvJitLinkCreate" || (name.strip_prefix(b"__nvJitLinkCreate_")).is_some_and(is_release)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_of_nvjitlink_is_known_by_name() {
        assert!(
            creates_link(b"__nvJitLinkCreate_12_0") && creates_link(b"__nvJitLinkCreate_14_11")
        );
        assert!(!creates_link(b"__nvJitLinkCreate_from_file"));
    }
}
