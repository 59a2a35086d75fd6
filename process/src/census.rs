//! Ends a process in which only our threads are left.
//!
//! When `main` leaves by `pthread_exit`, the C library calls `exit(0)` as the last thread ends. It
//! counts ours too, so we make that call for it.

use std::ffi::c_void;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::pthread;
use crate::signal_mask::Mask;

/// A thread counts itself from inside, so these never claim more threads than there are.
static JOINED: AtomicU64 = AtomicU64::new(0);
static LEFT: AtomicU64 = AtomicU64::new(0);

/// Counts the calling thread, until it ends, as one that is there only because of us.
pub fn count_as_ours() {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    extern "C" fn leave(_: *mut c_void) {
        LEFT.fetch_add(1, SeqCst);
    }
    // SAFETY: the output is valid for writing, and the key's values are never followed.
    unsafe {
        let mut new = 0;
        let create = || (libc::pthread_key_create(&mut new, Some(leave)) == 0).then_some(new);
        if let Some(key) = *KEY.get_or_init(create)
            && libc::pthread_getspecific(key).is_null()
            && libc::pthread_setspecific(key, std::ptr::dangling()) == 0
        {
            JOINED.fetch_add(1, SeqCst);
        }
    }
}

/// Call it now and then from a thread that shares the program's descriptors, which the exit
/// handlers will need. It opens none itself. Returns whether the exit has begun.
pub fn exit_if_only_ours_remain() -> bool {
    let exit = || {
        Mask::NONE.set();
        std::process::exit(0)
    };
    only_ours_remain() && pthread::create(Box::new(exit)).is_ok()
}

fn only_ours_remain() -> bool {
    // The link goes with the main thread, which stays listed as a zombie.
    if !std::fs::read_link("/proc/self/exe").is_err_and(|error| error.kind() == ErrorKind::NotFound)
    {
        return false;
    }
    let joined = JOINED.load(SeqCst);
    // The folder has a link for each thread, and two more.
    let links = std::fs::metadata("/proc/self/task").map(|folder| folder.nlink());
    let ours = joined.saturating_sub(LEFT.load(SeqCst));
    ours > 0 && links.is_ok_and(|links| links == ours + 3)
}
