//! Device time, which is the host's `CLOCK_MONOTONIC`.

use std::time::Duration;

pub fn read_ns(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub fn now_ns() -> u64 {
    read_ns(libc::CLOCK_MONOTONIC)
}

pub fn sleep_until(time_ns: u64) {
    if let Some(left_ns) = time_ns.checked_sub(now_ns()) {
        std::thread::sleep(Duration::from_nanos(left_ns));
    }
}
