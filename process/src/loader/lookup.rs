//! Finds functions by name.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use super::list;
use super::object::Object;

/// The function that the program would have had without ours of the same name: a sanitizer's,
/// another preloaded library's, or the C library's.
///
/// Finding it takes no lock and calls nothing. So it may be asked for before any constructor has
/// run, in a signal handler, and after `vfork`.
pub struct Next {
    name: &'static CStr,
    found: AtomicPtr<c_void>,
}

impl Next {
    /// `name` must be that of a function of the C library's, where the search is sure to end.
    pub const fn new(name: &'static CStr) -> Self {
        Self {
            name,
            found: AtomicPtr::new(null_mut()),
        }
    }

    pub fn get(&self) -> *mut c_void {
        self.kept(|name| {
            let mut is_past_ours = false;
            first_in(name, |object| {
                // When the driver has loaded us, the C library comes first.
                let is_next = is_past_ours || is_c_library(object);
                is_past_ours |= object.is_ours();
                is_next
            })
        })
    }

    fn kept(&self, find: impl FnOnce(&CStr) -> *mut c_void) -> *mut c_void {
        if self.found.load(Relaxed).is_null() {
            self.found.store(find(self.name), Relaxed);
        }
        self.found.load(Relaxed)
    }
}

fn first_in(name: &CStr, mut is_wanted: impl FnMut(&Object) -> bool) -> *mut c_void {
    // SAFETY: the search ends at the C library, with which the process started.
    for object in unsafe { list::from_start() } {
        if is_wanted(object)
            && let Some(function) = object.function(name)
        {
            return function.address();
        }
    }
    null_mut()
}

/// Before glibc 2.34, the loader's functions are in a library of their own.
fn is_c_library(object: &Object) -> bool {
    object.function(c"gnu_get_libc_version").is_some()
        || object.function(c"dladdr1").is_some() && object.function(c"dlmopen").is_some()
}

/// The C library's own `dlsym(RTLD_DEFAULT, name)`. It takes the lock of `dlopen`, and if the name
/// is that of an indirect function, it runs the resolver while holding it.
///
/// So this is for the constructor, for `cuInit`, and for a thread that is about to call `dlsym`.
pub fn look_up(name: &CStr) -> *mut c_void {
    type Dlsym = unsafe extern "C" fn(*mut c_void, *const c_char) -> *mut c_void;
    static DLSYM: Next = Next::new(c"dlsym");
    let dlsym = DLSYM.kept(|name| first_in(name, is_c_library));
    // SAFETY: that is its prototype, and the name is a C string.
    unsafe {
        std::mem::transmute::<*mut c_void, Option<Dlsym>>(dlsym)
            .map_or(null_mut(), |dlsym| dlsym(libc::RTLD_DEFAULT, name.as_ptr()))
    }
}

/// [`look_up`], leaving no error for the program's `dlerror`. Only for the constructor.
pub fn global(name: &CStr) -> *mut c_void {
    let found = look_up(name);
    // SAFETY: `dlerror` has no preconditions.
    unsafe { libc::dlerror() };
    found
}

/// False in the second of two copies of a library. Only for the constructor.
pub fn is_first_to_define(name: &CStr) -> bool {
    // SAFETY: the search ends at our own object, and runs in its constructor.
    let mut objects = unsafe { list::from_start() };
    objects
        .find(|object| object.is_ours() || object.function(name).is_some())
        .is_none_or(Object::is_ours)
}
