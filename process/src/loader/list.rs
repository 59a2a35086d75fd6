//! The list itself, as the loader shows it to debuggers.

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;

use super::object::Object;

/// Objects are being unmapped, and some of them are still listed.
const DELETING: c_int = 2;

/// `struct r_debug`.
#[repr(C)]
struct Rendezvous {
    version: c_int,
    first: *const Object,
    breakpoint: usize,
    state: c_int,
}

unsafe extern "C" {
    static mut _r_debug: Rendezvous;
    /// The linker's name for the dynamic section of the object that this code is in.
    static _DYNAMIC: [usize; 2];
}

/// Proof that no other thread loads or unloads an object.
#[derive(Clone, Copy)]
pub struct List<'a>(PhantomData<&'a Object>);

impl<'a> List<'a> {
    /// `None` while this thread is itself in the middle of unloading.
    ///
    /// # Safety
    /// For all of `'a`, this thread holds the lock of `dlopen`, as it does in a resolver that
    /// [`look_up`](super::look_up) runs, or no other thread uses the loader.
    pub unsafe fn held() -> Option<Self> {
        // SAFETY: only a thread with that lock writes the state.
        (unsafe { _r_debug.state } != DELETING).then_some(Self(PhantomData))
    }

    pub fn objects(self) -> impl Iterator<Item = &'a Object> {
        // SAFETY: the list is held.
        unsafe { from_start() }
    }
}

/// # Safety
/// No object is unloaded up to the one at which the caller stops. That holds for the objects that a
/// process starts with, which come first.
pub(super) unsafe fn from_start<'a>() -> Onward<'a> {
    // SAFETY: the loader sets this before any code of ours can run, and never changes it.
    Onward(None, unsafe { _r_debug.first })
}

/// Follows a link only when it is asked to go on.
pub(super) struct Onward<'a>(Option<&'a Object>, *const Object);

impl<'a> Iterator for Onward<'a> {
    type Item = &'a Object;

    fn next(&mut self) -> Option<&'a Object> {
        // SAFETY: the caller of `from_start` vouches for the objects.
        self.0 = Some(unsafe { self.0.map_or(self.1, |object| object.next).as_ref() }?);
        self.0
    }
}

impl Object {
    pub(super) fn is_ours(&self) -> bool {
        self.dynamic == &raw const _DYNAMIC
    }
}

/// The path of the object that this code is in. Only for its constructor.
pub fn own_path() -> Option<&'static CStr> {
    // SAFETY: either we came with the process, or the `dlopen` that loads us holds the lock.
    let own = unsafe { from_start() }.find(|object| object.is_ours());
    own.map(Object::path)
}
