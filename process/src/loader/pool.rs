//! The functions that stand in for another library's.
//!
//! A process may hold two releases of a library, and a call meant for one must not reach the other.
//! So each real function gets a wrapper of its own, from a fixed pool.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::object::Object;
use super::symbols::Symbol;

/// Real functions of one kind. nvJitLink has an alias of its own for each minor release.
pub const POOL_SIZE: usize = 32;

/// Made by [`wrappers!`](crate::wrappers).
pub struct Pool {
    wrapper: fn(usize) -> *mut c_void,
    reals: [(AtomicPtr<c_void>, AtomicPtr<Object>); POOL_SIZE],
}

/// The function that a wrapper stands in for, during a call of it.
#[derive(Clone, Copy)]
pub struct Original<'a, F> {
    pub function: F,
    library: &'a Object,
}

impl<F> Original<'_, F> {
    /// Another function of the same library, or null. It takes no lock.
    pub fn sibling(&self, name: &CStr) -> *mut c_void {
        let found = self.library.function(name);
        found.map_or(null_mut(), |function| function.address())
    }
}

impl Pool {
    #[doc(hidden)]
    pub const fn new(wrapper: fn(usize) -> *mut c_void) -> Self {
        Self {
            wrapper,
            reals: [const { (AtomicPtr::new(null_mut()), AtomicPtr::new(null_mut())) }; _],
        }
    }

    /// # Safety
    /// The wrapper of this index is being called, and `F` is its type.
    #[doc(hidden)]
    pub unsafe fn original<F>(&self, index: usize) -> Original<'_, F> {
        let (function, library) = &self.reals[index];
        // SAFETY: a wrapper is handed out only after its entry is filled in, and nobody calls a
        // function whose library is gone.
        unsafe {
            Original {
                function: std::mem::transmute_copy(&function.load(Ordering::Acquire)),
                library: &*library.load(Ordering::Acquire),
            }
        }
    }

    pub(super) fn has_wrapper(&self, address: *mut c_void) -> bool {
        (0..POOL_SIZE).any(|index| (self.wrapper)(index) == address)
    }

    /// `None` if the pool is used up. The list is held, so only one thread is here.
    pub(super) fn wrap(&self, real: Symbol) -> Option<*mut c_void> {
        let index = self.reals.iter().position(|(function, _)| {
            [null_mut(), real.address()].contains(&function.load(Ordering::Acquire))
        })?;
        let (function, library) = &self.reals[index];
        library.store(
            std::ptr::from_ref(real.object).cast_mut(),
            Ordering::Release,
        );
        function.store(real.address(), Ordering::Release);
        Some((self.wrapper)(index))
    }
}

/// Declares [`Pool`]s. Each body is that of the wrappers, and has an [`Original`] by the name given
/// after the prototype. It runs on the program's stack, and may do whatever is sound for a call of that function.
#[macro_export]
macro_rules! wrappers {
    ($(static $pool:ident: fn($($argument:ident: $type:ty),*) -> $result:ty = |$original:ident| $body:expr;)*) => {
        $(static $pool: $crate::loader::Pool = {
            type Function = unsafe extern "C-unwind" fn($($type),*) -> $result;
            #[inline(never)]
            unsafe fn handle($original: $crate::loader::Original<Function>, $($argument: $type),*) -> $result {
                // SAFETY: these are the arguments of a call to the original.
                unsafe { $body }
            }
            unsafe extern "C-unwind" fn wrapper<const INDEX: usize>($($argument: $type),*) -> $result {
                // SAFETY: a wrapper is handed out only in the place of a function with this prototype.
                unsafe { handle($pool.original(INDEX), $($argument),*) }
            }
            static ALL: [Function; $crate::loader::POOL_SIZE] = $crate::wrappers!(@ wrapper
                0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
            $crate::loader::Pool::new(|index| ALL[index] as *mut ::std::ffi::c_void)
        };)*
    };
    (@ $wrapper:ident $($index:literal)*) => { [$($wrapper::<$index>),*] };
}
