//! Which process owns CUDA, and how a test is failed.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

static OWNER_PID: AtomicU32 = AtomicU32::new(0);
static FORKED: AtomicBool = AtomicBool::new(false);

/// What the real libraries would have done to the program. The value is the exit status.
#[derive(Clone, Copy)]
pub enum Harm {
    Hang = 91,
    RuinedCapture = 92,
    CuptiAfterFork = 93,
    BadSetUp = 94,
    RivalSpoilt = 97,
}

pub fn fail(harm: Harm, why: &str) -> ! {
    eprintln!("stand-in: FAILED ({}): {why}", harm as i32);
    loop {
        // SAFETY: takes no pointer. The raw call avoids `_exit`, which the profiler interposes.
        unsafe { libc::syscall(libc::SYS_exit_group, harm as i32) };
    }
}

pub fn take_ownership(also_in_child: extern "C" fn()) {
    extern "C" fn in_child() {
        FORKED.store(true, SeqCst);
    }
    OWNER_PID.store(std::process::id(), SeqCst);
    // SAFETY: the handlers are never unmapped, as the library is linked with `nodelete`.
    unsafe {
        libc::pthread_atfork(None, None, Some(in_child));
        libc::pthread_atfork(None, None, Some(also_in_child));
    }
}

pub static INITIALIZED: AtomicBool = AtomicBool::new(false);

pub fn initialized() -> bool {
    INITIALIZED.load(SeqCst)
}

/// Cheap, but blind to `vfork`.
pub fn forked_after_init() -> bool {
    FORKED.load(SeqCst)
}

pub fn fail_unless_owner(function: &str) {
    let owner = OWNER_PID.load(SeqCst);
    if owner != 0 && owner != std::process::id() {
        fail(
            Harm::CuptiAfterFork,
            &format!("{function} was called in a child forked after cuInit"),
        );
    }
}
