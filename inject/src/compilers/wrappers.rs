//! The functions that stand in for a compiler's.
//!
//! A process may hold two releases of a compiler, and a program made by one must not reach the
//! other. So each real function gets a wrapper of its own, from a fixed pool.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::xla::{self, Opaque};
use super::{nvjitlink, nvrtc};

/// Real functions of one kind. nvJitLink has an alias of its own for each minor release.
const POOL: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    CreateProgram,
    CompileProgram,
    DestroyProgram,
    CreateLink,
    /// Wrapped for JAX's plugin alone.
    Spawn,
}

impl Function {
    pub const ALL: [Self; 5] = [
        Self::CreateProgram,
        Self::CompileProgram,
        Self::DestroyProgram,
        Self::CreateLink,
        Self::Spawn,
    ];

    pub fn named(name: &CStr) -> Option<Self> {
        let is_release = |suffix: &[u8]| {
            suffix
                .iter()
                .all(|&byte| byte == b'_' || byte.is_ascii_digit())
        };
        match name.to_bytes() {
            b"nvrtcCreateProgram" => Some(Self::CreateProgram),
            b"nvrtcCompileProgram" => Some(Self::CompileProgram),
            b"nvrtcDestroyProgram" => Some(Self::DestroyProgram),
            b"nvJitLinkCreate" => Some(Self::CreateLink),
            b"posix_spawn" | b"posix_spawnp" => Some(Self::Spawn),
            name => name
                .strip_prefix(b"__nvJitLinkCreate_")
                .is_some_and(is_release)
                .then_some(Self::CreateLink),
        }
    }

    /// Wheels add a hash to the names of the libraries that they bundle.
    pub fn is_in(self, library: &CStr) -> bool {
        let stem: &[u8] = match self {
            Self::CreateLink => b"libnvJitLink",
            Self::Spawn => b"libc.so",
            _ => b"libnvrtc",
        };
        let file = library.to_bytes().rsplit(|&byte| byte == b'/').next();
        file.is_some_and(|file| file.starts_with(stem))
    }
}

static REAL: [[AtomicPtr<c_void>; POOL]; Function::ALL.len()] =
    [const { [const { AtomicPtr::new(null_mut()) }; POOL] }; _];

macro_rules! pools {
    ($($function:ident => $handler:path, ($($argument:ident: $type:ty),*);)*) => {
        fn pool(function: Function) -> [*mut c_void; POOL] {
            match function {
                $(Function::$function => {
                    unsafe extern "C-unwind" fn wrapper<const INDEX: usize>($($argument: $type),*) -> c_int {
                        let real = REAL[Function::$function as usize][INDEX].load(Ordering::Acquire);
                        // SAFETY: a wrapper is handed out only in the place of a function with this prototype.
                        unsafe {
                            let real = std::mem::transmute::<*mut c_void, unsafe extern "C-unwind" fn($($type),*) -> c_int>(real);
                            $handler(real, $($argument),*)
                        }
                    }
                    pools!(@ wrapper 0 1 2 3 4 5 6 7 8 9 10 11)
                })*
            }
        }
    };
    (@ $wrapper:ident $($index:literal)*) => { [$($wrapper::<$index> as *mut c_void),*] };
}

/// A C string, and a list of them.
pub type Text = *const std::ffi::c_char;
pub type List = *const Text;

pools! {
    CreateProgram => nvrtc::create,
        (program: *mut usize, source: Text, name: Text, count: c_int, headers: List, names: List);
    CompileProgram => nvrtc::compile, (program: usize, count: c_int, options: List);
    DestroyProgram => nvrtc::destroy, (program: *mut usize);
    CreateLink => nvjitlink::create, (link: *mut usize, count: u32, options: List);
    Spawn => xla::spawn,
        (child: Opaque, program: Text, actions: Opaque, attributes: Opaque, words: List, environment: List);
}

/// Gives `real` back if it is null or a wrapper, or if the pool is used up.
pub fn wrap(function: Function, real: *mut c_void) -> *mut c_void {
    let wrappers = pool(function);
    if real.is_null() || wrappers.contains(&real) {
        return real;
    }
    let claim = |slot: &AtomicPtr<c_void>| {
        slot.compare_exchange(null_mut(), real, Ordering::AcqRel, Ordering::Acquire)
            .err()
            .is_none_or(|held| held == real)
    };
    let index = REAL[function as usize].iter().position(claim);
    index.map_or(real, |index| wrappers[index])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_release_of_nvjitlink_is_known_by_name() {
        for name in [c"__nvJitLinkCreate_12_0", c"__nvJitLinkCreate_14_11"] {
            assert_eq!(Function::named(name), Some(Function::CreateLink));
        }
        assert_eq!(Function::named(c"__nvJitLinkCreate_from_file"), None);
    }

    #[test]
    fn a_function_keeps_its_wrapper_and_a_full_pool_wraps_nothing() {
        let wrap = |real| wrap(Function::DestroyProgram, real);
        let reals: [_; POOL + 1] = std::array::from_fn(|n| std::ptr::without_provenance_mut(n + 1));
        let wrappers = reals.map(wrap);
        assert_eq!(wrappers[..POOL], pool(Function::DestroyProgram));
        assert_eq!(wrappers[POOL], reals[POOL]);
        assert_eq!((reals.map(wrap), wrappers.map(wrap)), (wrappers, wrappers));
    }
}
