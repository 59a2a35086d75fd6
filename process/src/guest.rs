//! The way in from the program: keeps our failures, and our use of `errno`, away from it.

use std::marker::PhantomData;
use std::panic::{self, AssertUnwindSafe};

use crate::aside::{self, Aside};
use crate::sanitizers;

/// Held by code that runs on the program's stack. Such code keeps its frames small, and leaves
/// whatever allocates, locks or waits to [`Guest::aside`].
#[derive(Clone, Copy)]
pub struct Guest(PhantomData<*const ()>);

impl Guest {
    /// Runs `body` on a stack of ours, where the thread can be neither cancelled nor interrupted by
    /// one of the program's handlers. It costs two system calls, or none when already aside. A
    /// signal handler may call it.
    #[inline]
    pub fn aside<T>(self, body: impl FnOnce(Aside) -> T) -> T {
        aside::step(body)
    }
}

/// Code that is aside may call code that is not.
impl From<Aside> for Guest {
    fn from(_: Aside) -> Self {
        Self(PhantomData)
    }
}

/// Wraps the body of every C entry point. A panic gives `None`.
#[inline]
pub fn enter<T>(body: impl FnOnce(Guest) -> T) -> Option<T> {
    // SAFETY: the pointer is this thread's `errno`, which lives as long as the thread.
    let (errno, saved) = unsafe {
        let errno = libc::__errno_location();
        (errno, *errno)
    };
    let body = AssertUnwindSafe(|| body(Guest(PhantomData)));
    let result = sanitizers::unchecked(|| panic::catch_unwind(body).ok());
    // SAFETY: as above.
    unsafe { *errno = saved };
    result
}

/// [`enter`], for an entry point that has no hot path.
pub fn enter_aside<T>(body: impl FnOnce(Aside) -> T) -> Option<T> {
    enter(|guest| guest.aside(body))
}
