//! Starts gpuprof's own threads so that the program does not notice them.
//!
//! They come straight from `pthread_create`. The standard library's way registers thread-local
//! destructors in both threads, which takes the loader's lock.

use std::ffi::CString;
use std::io;
use std::sync::atomic::{Ordering::SeqCst, fence};
use std::sync::{Arc, OnceLock};
use std::thread::Thread;

use gpuprof_record::ThreadId;

use crate::aside::{self, Aside};
use crate::signal_mask::Mask;
use crate::{census, guest, pthread};

/// Every thread of ours has a name that starts with this.
pub const NAME_PREFIX: &str = "gpuprof-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Descriptors {
    /// For a thread that calls CUPTI, which needs the driver's descriptors.
    Shared,
    /// An empty table of its own (Linux 5.9 and later). The program can then neither close nor
    /// reuse what the thread opens, and forked children do not inherit it. Threads that it starts
    /// share that table.
    Private,
}

/// The thread runs on when this is dropped.
pub struct Handle {
    thread: Arc<OnceLock<Thread>>,
    id: pthread::Joinable,
}

impl Handle {
    /// Ends the thread's `park`. A thread that has not begun sees what was written before this.
    pub fn unpark(&self) {
        fence(SeqCst);
        if let Some(thread) = self.thread.get() {
            thread.unpark();
        }
    }

    /// It has no limit, so it is not for the program's threads.
    pub fn join(self) {
        self.id.join();
    }
}

/// The thread blocks all signals, so those for the program reach the program, and a `SIGPIPE` or
/// `SIGXFSZ` of our making harms nobody.
pub fn spawn(
    name: &str,
    descriptors: Descriptors,
    body: impl FnOnce(Aside) + Send + 'static,
) -> io::Result<Handle> {
    let (name, thread) = (
        CString::new(format!("{NAME_PREFIX}{name}"))?,
        Arc::new(OnceLock::new()),
    );
    let own = thread.clone();
    let begin = move || {
        aside::for_good();
        // SAFETY: the name is a C string. The table is unshared first, so only this thread's copies
        // are closed.
        unsafe {
            libc::prctl(libc::PR_SET_NAME, name.as_ptr());
            if descriptors == Descriptors::Private {
                libc::syscall(
                    libc::SYS_close_range,
                    0u32,
                    u32::MAX,
                    libc::CLOSE_RANGE_UNSHARE,
                );
            }
        }
        guest::enter_aside(|aside| {
            census::count_as_ours();
            own.get_or_init(std::thread::current);
            fence(SeqCst);
            body(aside);
        });
    };
    let before = Mask::ALL.block();
    let id = pthread::create(Box::new(begin));
    before.set();
    Ok(Handle { thread, id: id? })
}

/// A system call: keep the result.
pub fn current_id() -> ThreadId {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    ThreadId(unsafe { libc::syscall(libc::SYS_gettid) } as u32)
}
