//! Device time, which is the host's `CLOCK_MONOTONIC`.

use std::sync::Mutex;
use std::time::Duration;

/// A time from here on is a gate's number and the time since it opened: see [`crate::scripted`].
pub const FIRST_GATE_NS: u64 = 1 << 62;
const GATE_SPAN_NS: u64 = 1 << 44;

/// When each gate opened.
static GATES: Mutex<Vec<Option<u64>>> = Mutex::new(Vec::new());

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

pub fn new_gate() -> u64 {
    let mut gates = GATES.lock().unwrap();
    gates.push(None);
    FIRST_GATE_NS + (gates.len() as u64 - 1) * GATE_SPAN_NS
}

pub fn open_gate(gate_ns: u64, time_ns: u64) {
    GATES.lock().unwrap()[((gate_ns - FIRST_GATE_NS) / GATE_SPAN_NS) as usize] = Some(time_ns);
}

/// The real time that this stands for, once that is known.
pub fn resolved(time_ns: u64) -> u64 {
    let opened = |past_ns: u64| {
        let opened_ns = (*GATES
            .lock()
            .unwrap()
            .get((past_ns / GATE_SPAN_NS) as usize)?)?;
        Some(opened_ns + past_ns % GATE_SPAN_NS)
    };
    (time_ns.checked_sub(FIRST_GATE_NS).and_then(opened)).unwrap_or(time_ns)
}

pub fn sleep_until(mut time_ns: u64) {
    while time_ns >= FIRST_GATE_NS {
        std::thread::sleep(Duration::from_micros(200));
        time_ns = resolved(time_ns);
    }
    if let Some(left_ns) = time_ns.checked_sub(now_ns()) {
        std::thread::sleep(Duration::from_nanos(left_ns));
    }
}
