//! The system calls on signals that the launcher and its witness share.

use std::time::Duration;

use libc::{c_int, siginfo_t, sigset_t};

#[derive(Clone, Copy)]
pub struct SignalSet(sigset_t);

impl SignalSet {
    pub fn all() -> Self {
        let mut set = Self::only(libc::SIGHUP);
        // SAFETY: the set is valid.
        unsafe { libc::sigfillset(&mut set.0) };
        set
    }

    pub fn only(signal: c_int) -> Self {
        // SAFETY: the set is initialised by `sigemptyset` before it is used.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, signal);
            Self(set)
        }
    }

    /// Returns the mask that was in force.
    pub fn apply(self, how: c_int) -> Self {
        let mut before = self;
        // SAFETY: both sets are valid.
        unsafe { libc::pthread_sigmask(how, &self.0, &mut before.0) };
        before
    }

    /// Takes one of these signals, which are blocked, if it comes in time.
    pub fn take(self, limit: Duration) -> Option<siginfo_t> {
        let limit = libc::timespec {
            tv_sec: limit.as_secs() as i64,
            tv_nsec: limit.subsec_nanos().into(),
        };
        // SAFETY: the set and the limit are valid, and all zeros is a valid `siginfo_t`.
        unsafe {
            let mut details = std::mem::zeroed();
            (libc::sigtimedwait(&self.0, &mut details, &limit) > 0).then_some(details)
        }
    }
}

/// Returns whether the signal was ignored.
pub fn set_ignored(signal: c_int, ignored: bool) -> bool {
    let action = if ignored {
        libc::SIG_IGN
    } else {
        libc::SIG_DFL
    };
    // SAFETY: no handler is installed.
    unsafe { libc::signal(signal, action) == libc::SIG_IGN }
}

/// Has this process take the signal's default action now.
pub fn suffer(signal: c_int) {
    let was_ignored = set_ignored(signal, false);
    let mask = SignalSet::only(signal).apply(libc::SIG_UNBLOCK);
    // SAFETY: it takes no pointer.
    unsafe { libc::raise(signal) };
    mask.apply(libc::SIG_SETMASK);
    set_ignored(signal, was_ignored);
}

/// The signal that has stopped this child of ours, if it is stopped.
pub fn stopped_by(child: libc::pid_t) -> Option<c_int> {
    let flags = libc::WSTOPPED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: all zeros is a valid `siginfo_t`, and a pid in it means that it holds a child's status.
    unsafe {
        let mut details: siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_PID, child as libc::id_t, &mut details, flags);
        (details.si_pid() == child).then(|| details.si_status())
    }
}
