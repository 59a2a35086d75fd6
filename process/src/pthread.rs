//! The C library's threads.

use std::ffi::c_void;
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};

/// The C library takes the program's thread-local variables out of it.
const STACK_BYTES: usize = 8 << 20;

type Body = Box<dyn FnOnce() + Send>;

/// Dropping it detaches the thread.
pub(crate) struct Joinable(libc::pthread_t);

impl Joinable {
    pub fn join(self) {
        // SAFETY: the thread has been neither joined nor detached.
        unsafe { libc::pthread_join(ManuallyDrop::new(self).0, std::ptr::null_mut()) };
    }
}

impl Drop for Joinable {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { libc::pthread_detach(self.0) };
    }
}

/// `body` must not panic.
pub(crate) fn create(body: Body) -> io::Result<Joinable> {
    extern "C" fn run(body: *mut c_void) -> *mut c_void {
        // SAFETY: this is the box that `create` gave away.
        let body = unsafe { Box::from_raw(body.cast::<Body>()) };
        body();
        std::ptr::null_mut()
    }
    let (body, mut id) = (Box::into_raw(Box::new(body)), 0);
    let mut attributes = MaybeUninit::uninit();
    // SAFETY: the attributes are initialised before use, and the box is taken back only if no thread got it.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), STACK_BYTES);
        let error = libc::pthread_create(&mut id, attributes.as_ptr(), run, body.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if error != 0 {
            drop(Box::from_raw(body));
            return Err(io::Error::from_raw_os_error(error));
        }
    }
    Ok(Joinable(id))
}
