//! Ends a process in which only our threads are left.
//!
//! When `main` leaves by `pthread_exit`, the C library calls `exit(0)` as the last thread ends. It
//! counts ours too, so we make that call for it.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::signal_mask::Mask;

/// A thread counts itself from inside, so these never claim more threads than there are.
static JOINED: AtomicU64 = AtomicU64::new(0);
static LEFT: AtomicU64 = AtomicU64::new(0);

struct Member;

impl Drop for Member {
    fn drop(&mut self) {
        LEFT.fetch_add(1, SeqCst);
    }
}

thread_local! {
    static MEMBER: Member = {
        JOINED.fetch_add(1, SeqCst);
        Member
    };
}

/// Counts the calling thread as one that is there only because of us.
pub fn count_as_ours() {
    MEMBER.try_with(|_| ()).ok();
}

/// Call it now and then from a thread that shares the program's descriptors, which the exit
/// handlers will need. It opens none itself. Returns whether the exit has begun.
pub fn exit_if_only_ours_remain() -> bool {
    let exit = || {
        Mask::NONE.set();
        std::process::exit(0)
    };
    let last = std::thread::Builder::new().stack_size(8 << 20);
    only_ours_remain() && last.spawn(exit).is_ok()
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
