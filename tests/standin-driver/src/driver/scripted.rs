//! Kernels whose time a test program chooses: fixed, endless, until the host sets a flag, or until a fault.
//!
//! The end of a kernel that waits for the host is not known when it is queued. It gets a time far
//! in the future that names its gate, and work behind it gets times just past that. When the gate
//! opens, those become real times.

use crate::clock::{self, now_ns};
use crate::ffi::{Code, Ptr};
use crate::gpu::{Gpu, gpu};
use std::cell::Cell;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::Duration;

/// Thirty years.
pub const ENDLESS_NS: u64 = 1 << 60;

#[derive(Clone, Copy)]
pub enum Script {
    Lasts(u64),
    Awaits(&'static AtomicI32),
    /// At once, with this sticky error.
    Fails(Code),
}

thread_local!(static NEXT: Cell<Option<Script>> = const { Cell::new(None) });

/// Chooses the time of the calling thread's next kernel.
#[unsafe(no_mangle)]
pub extern "C" fn standin_next_kernel(microseconds: u64, flag: Ptr<i32>) {
    // SAFETY: the program keeps the flag until the kernel has ended.
    let flag = unsafe { std::ptr::with_exposed_provenance::<AtomicI32>(flag.address()).as_ref() };
    let lasts = Script::Lasts(microseconds.saturating_mul(1000).min(ENDLESS_NS));
    NEXT.set(Some(flag.map_or(lasts, Script::Awaits)));
}

/// Makes the calling thread's next kernel fault.
#[unsafe(no_mangle)]
pub extern "C" fn standin_next_kernel_fails(error: Code) {
    NEXT.set(Some(Script::Fails(error)));
}

impl Script {
    pub fn take() -> Option<Self> {
        NEXT.take()
    }

    pub fn end_ns(self, start_ns: u64) -> u64 {
        let flag = match self {
            Self::Lasts(_) if (ENDLESS_NS..clock::FIRST_GATE_NS).contains(&start_ns) => {
                return start_ns;
            }
            Self::Lasts(duration_ns) => return start_ns + duration_ns,
            Self::Fails(_) => return start_ns,
            Self::Awaits(flag) => flag,
        };
        let gate_ns = clock::new_gate();
        std::thread::spawn(move || {
            clock::sleep_until(start_ns);
            while flag.load(SeqCst) == 0 {
                std::thread::sleep(Duration::from_micros(200));
            }
            let mut gpu = gpu();
            clock::open_gate(gate_ns, now_ns());
            gpu.resolve_times();
        });
        gate_ns
    }
}

impl Gpu {
    fn resolve_times(&mut self) {
        let resolve = |time_ns: &mut u64| *time_ns = clock::resolved(*time_ns);
        for stream in self.streams.values() {
            resolve(&mut stream.busy_until_ns);
        }
        for event in self.events.values() {
            resolve(&mut event.time_ns);
        }
        for context in self.contexts.values() {
            resolve(&mut context.busy_until_ns);
            if let Some(sampler) = &mut context.sampler {
                sampler.times().for_each(resolve);
            }
        }
        for mut run in std::mem::take(&mut self.behind_gates) {
            resolve(&mut run.start_ns);
            resolve(&mut run.end_ns);
            self.trace(run);
        }
    }
}
