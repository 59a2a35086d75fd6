//! The one clock of a profile, `CLOCK_MONOTONIC`.

use std::time::SystemTime;

use gpuprof_record::{Clock, ThreadId};

#[inline]
pub fn now_ns() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is valid for writing.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The CPU time of one of this process's threads, or `None` if it has ended. A system call.
pub fn thread_cpu_ns(thread: ThreadId) -> Option<u64> {
    // The kernel's encoding of a thread's clock, which `pthread_getcpuclockid` gives for a `pthread_t`.
    let clock = !(thread.0 as libc::clockid_t) << 3 | 6;
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is valid for writing.
    let status = unsafe { libc::clock_gettime(clock, &mut time) };
    (status == 0).then(|| time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

/// Ties this clock to the wall clock.
pub fn read_both() -> Clock {
    // SAFETY: all zeros is a valid `timex`, and with `modes` 0 the call only fills it in.
    let (state, status) = unsafe {
        let mut status: libc::timex = std::mem::zeroed();
        (libc::adjtimex(&mut status), status)
    };
    let synchronized = state >= 0 && state != libc::TIME_ERROR;
    Clock {
        monotonic_ns: now_ns(),
        unix_ns: SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_nanos() as u64,
        max_error_ns: synchronized.then_some(status.maxerror as u64 * 1000),
    }
}
