//! Programs that run once, each doing one thing that a profiler may get wrong.

mod hangs;
mod loads;
mod memory;
mod trouble;
mod unified;

use crate::gpu::{Gpu, Result};

/// A name, the program, and what it does.
pub type Scene = (&'static str, fn(&Gpu) -> Result, &'static str);

#[rustfmt::skip]
pub const SCENES: [Scene; 13] = [
    ("spin-flag", hangs::spin_flag, "a small kernel waits for a flag that is set after a large launch"),
    ("endless", hangs::endless, "exits beside a kernel that does not end"),
    ("sigterm", hangs::sigterm, "gets SIGTERM while it launches"),
    ("window", hangs::window, "calls cuProfilerStart and cuProfilerStop beside a busy thread"),
    ("stuck", trouble::stuck, "waits for a kernel that runs until the file `stop` appears"),
    ("fault", trouble::fault, "a kernel reads from address 0"),
    ("jit-conflict", loads::conflict, "loads PTX with an optimization level"),
    ("jit-retry", loads::retry, "loads PTX that never compiles, and PTX that does only without debug info"),
    ("twin-builds", loads::twins, "runs two builds of a kernel that differ in one constant"),
    ("reloads", loads::reloads, "loads, runs and unloads those two builds in turn"),
    ("small-then-long", hangs::small_then_long, "a long kernel of one block, then large ones"),
    ("unified-memory", unified::round_trip, "moves managed memory to the GPU and back"),
    ("leak", memory::leak, "leaks 1 MiB in each of 50 steps and some of every other kind, then asks for too much"),
];
