//! Starts gpuprof's own threads so that the program does not notice them.

use std::io;
use std::thread::{Builder, JoinHandle};

use gpuprof_record::ThreadId;

use crate::aside::{self, Aside};
use crate::signal_mask::Mask;
use crate::{census, guest};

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

/// The thread blocks all signals, so those for the program reach the program, and a `SIGPIPE` or
/// `SIGXFSZ` of our making harms nobody.
pub fn spawn(
    name: &str,
    descriptors: Descriptors,
    body: impl FnOnce(Aside) + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    let builder = Builder::new().name(format!("{NAME_PREFIX}{name}"));
    let before = Mask::ALL.block();
    let thread = builder.spawn(move || {
        aside::for_good();
        census::count_as_ours();
        if descriptors == Descriptors::Private {
            // SAFETY: the table is unshared first, so only this thread's copies are closed.
            unsafe {
                libc::syscall(
                    libc::SYS_close_range,
                    0u32,
                    u32::MAX,
                    libc::CLOSE_RANGE_UNSHARE,
                )
            };
        }
        guest::enter_aside(body);
    });
    before.set();
    thread
}

/// A system call: keep the result.
pub fn current_id() -> ThreadId {
    // SAFETY: `gettid` takes no arguments and cannot fail.
    ThreadId(unsafe { libc::syscall(libc::SYS_gettid) } as u32)
}
