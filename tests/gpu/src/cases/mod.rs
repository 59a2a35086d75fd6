//! The tests, with those first that matter most on a GPU that gpuprof has not met.

mod cost;
mod figures;
mod hazards;
mod long_jobs;
mod memory;
mod python;
mod sample;
mod trouble;
mod unrecorded;

use anyhow::Result;

use crate::rig::Rig;

pub struct Case {
    pub name: &'static str,
    /// For all of its commands together.
    pub limit_s: u32,
    pub quick: bool,
    pub run: fn(&Rig) -> Result<()>,
}

const fn full(name: &'static str, limit_s: u32, run: fn(&Rig) -> Result<()>) -> Case {
    Case {
        name,
        limit_s,
        quick: false,
        run,
    }
}

const fn quick(name: &'static str, limit_s: u32, run: fn(&Rig) -> Result<()>) -> Case {
    Case {
        quick: true,
        ..full(name, limit_s, run)
    }
}

pub const CASES: &[Case] = &[
    // The main job.
    quick("doctor", 60, sample::doctor),
    quick("jit-sample", 30, |rig| sample::jit(rig, "--jit-info=debug")),
    quick("lines", 30, figures::lines),
    quick("graph", 30, figures::graph),
    quick("threads", 30, figures::threads),
    // What can hang.
    quick("spin-flag", 30, hazards::spin_flag),
    quick("exit-beside-kernel", 30, hazards::exit_beside_kernel),
    quick("sigterm", 30, hazards::sigterm),
    quick("window", 30, hazards::window),
    quick("jit-conflict", 30, hazards::jit_conflict),
    quick("jit-retry", 30, hazards::jit_retry),
    // What is in no recording.
    quick("checksum", 30, |rig| unrecorded::twins(rig, "twin-builds")),
    quick("unified-memory", 30, unrecorded::unified_memory),
    quick("visible-devices", 30, unrecorded::visible_devices),
    quick("reloads", 30, |rig| unrecorded::twins(rig, "reloads")),
    quick("small-then-long", 30, unrecorded::small_then_long),
    full("cupy", 90, python::cupy),
    full("numba", 90, python::numba),
    full("jax", 120, python::jax),
    // Real jobs.
    full("train", 180, python::train),
    full("ranks", 90, figures::ranks),
    // With those two, the profiles worth keeping as test data.
    full("train-operators", 180, python::train_operators),
    full("pool-snapshot", 60, python::pool_snapshot),
    quick("transpose-diff", 30, figures::transpose_diff),
    quick("jit-sample-lines", 30, |rig| {
        sample::jit(rig, "--jit-info=lines")
    }),
    // Jobs that keep running.
    full("capture", 90, long_jobs::capture),
    full("status", 60, trouble::status),
    full("sticky-error", 60, trouble::sticky_error),
    full("running-report", 60, long_jobs::running_report),
    full("latency", 180, long_jobs::latency),
    full("memory", 30, memory::leak),
    // The rest.
    full("demo", 30, sample::demo),
    full("preload", 30, sample::preload),
    full("storm", 60, figures::storm),
    full("callers", 30, |rig| figures::callers(rig, &[])),
    full("callers-exact", 90, |rig| {
        figures::callers(rig, &["--exact"])
    }),
    full("idle", 30, figures::idle),
    full("dram-bandwidth", 60, figures::dram_bandwidth),
    full("overhead-lines", 180, |rig| cost::overhead(rig, "lines")),
    full("overhead-streams", 180, |rig| {
        cost::overhead(rig, "streams")
    }),
    full("bench-quick", 600, cost::bench_quick),
    full("ten-minutes", 900, cost::ten_minutes),
];
