//! Gives us a last moment when SIGTERM, SIGINT or SIGHUP is about to end the process.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use gpuprof_record::ThreadId;

use crate::aside::Aside;
use crate::signal_mask::Mask;
use crate::{guest, threads};

/// The most by which we delay the death.
pub const GRACE: Duration = Duration::from_secs(1);
const ENDINGS: [c_int; 3] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP];

struct Catcher {
    pid: u32,
    before_death: fn(Aside),
}

/// The signal that is ending the process.
#[derive(Clone, Copy)]
pub struct Caught {
    pub signal: c_int,
    /// The thread that is in the handler.
    pub thread: ThreadId,
    /// The address of its `ucontext_t`. It is arbitrary if the program called the handler itself.
    pub context: u64,
}

static CAUGHT: OnceLock<Caught> = OnceLock::new();
static CATCHER: OnceLock<Catcher> = OnceLock::new();
static DYING: AtomicBool = AtomicBool::new(false);

/// Catches those of the signals that have their default action. `before_death` runs in the handler,
/// so it only asks one of our threads and waits, for [`GRACE`] at most.
pub fn catch_endings(before_death: fn(Aside)) {
    let pid = std::process::id();
    // The kernel shields PID 1 from a default action, so there these signals end nothing.
    if pid == 1 || CATCHER.set(Catcher { pid, before_death }).is_err() {
        return;
    }
    for signal in ENDINGS {
        if handler_of(signal) == libc::SIG_DFL {
            set_handler(signal, our_handler());
        }
    }
}

/// For a forked child.
pub fn restore_defaults() {
    DYING.store(false, SeqCst);
    for signal in ENDINGS.into_iter().filter(|_| CATCHER.get().is_some()) {
        if handler_of(signal) == our_handler() {
            set_handler(signal, libc::SIG_DFL);
        }
    }
}

/// Whether the process would be dead by now, but for us.
#[inline]
pub fn is_dying() -> bool {
    DYING.load(SeqCst)
}

pub fn caught() -> Option<Caught> {
    CAUGHT.get().copied()
}

/// Keeps a thread that has outlived such a signal from doing more, or from ending the process in
/// some other way.
pub fn wait_for_death(aside: Aside) {
    aside.wait_until(2 * GRACE, || !is_dying());
}

extern "C" fn on_signal(signal: c_int, _: *mut c_void, context: *mut c_void) {
    guest::enter_aside(|aside| {
        // Otherwise the program's own handler has chained to ours, and decides what happens.
        if handler_of(signal) != our_handler() {
            return;
        }
        // A child of `vfork` or `clone` has the handler, but not our threads.
        let Some(catcher) = CATCHER.get().filter(|it| it.pid == std::process::id()) else {
            return die_of(signal);
        };
        match DYING.swap(true, SeqCst) {
            false => {
                CAUGHT.get_or_init(|| Caught {
                    signal,
                    thread: threads::current_id(),
                    context: context as u64,
                });
                (catcher.before_death)(aside)
            }
            true => wait_for_death(aside),
        }
        die_of(signal);
    });
}

fn die_of(signal: c_int) {
    set_handler(signal, libc::SIG_DFL);
    Mask::ALL.without(signal).set();
    // SAFETY: it takes no pointer.
    unsafe { libc::raise(signal) };
}

fn our_handler() -> libc::sighandler_t {
    on_signal as extern "C" fn(c_int, *mut c_void, *mut c_void) as libc::sighandler_t
}

fn handler_of(signal: c_int) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

fn set_handler(signal: c_int, handler: libc::sighandler_t) {
    // SAFETY: all zeros is a valid `sigaction`, and our handler is never unloaded.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler;
        if handler != libc::SIG_DFL {
            // Go insists that every handler use the thread's signal stack.
            action.sa_flags = libc::SA_ONSTACK | libc::SA_RESTART | libc::SA_SIGINFO;
        }
        libc::sigaction(signal, &action, std::ptr::null_mut());
    }
}
