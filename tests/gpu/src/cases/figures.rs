//! Workloads whose counts, lines and times are known by construction.

use anyhow::{Result, ensure};

use crate::checks;
use crate::rig::Rig;

const ROUNDS: &str = "100";
/// With the round that warms up.
const ROUNDS_RUN: u64 = 101;

pub fn lines(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "lines", ROUNDS], |report| {
        for symbol in [
            "inlined_math",
            "scattered_load",
            "uneven_barrier",
            "bank_conflict",
        ] {
            checks::has_lines(report, symbol, ROUNDS_RUN)?;
        }
        rig.on_gpu(checks::inlined_math(report))?;
        rig.on_gpu(checks::scattered_load(report))?;
        rig.on_gpu(checks::uneven_barrier(report))?;
        rig.on_gpu(checks::bank_conflict(report))
    })
}

pub fn graph(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "graph", ROUNDS], |report| {
        checks::has_lines(report, "inlined_math", 10 * ROUNDS_RUN)?;
        checks::has_lines(report, "scattered_load", 10 * ROUNDS_RUN)?;
        rig.on_gpu(checks::inlined_math(report))?;
        rig.on_gpu(checks::scattered_load(report))
    })
}

pub fn threads(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "threads", ROUNDS], |report| {
        checks::launches(report, "inlined_math", 400 * ROUNDS_RUN)
    })
}

pub fn storm(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "storm", ROUNDS], |report| {
        checks::launches(report, "nothing", 1000 * ROUNDS_RUN)
    })
}

pub fn callers(rig: &Rig, options: &[&str]) -> Result<()> {
    rig.check(
        &[options, &["--", "known", "callers", ROUNDS]].concat(),
        |report| {
            checks::launches(report, "inlined_math", 2 * ROUNDS_RUN)?;
            rig.on_gpu(checks::callers_at_three_to_one(report, ROUNDS_RUN))
        },
    )
}

pub fn idle(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "idle", ROUNDS], |report| {
        checks::launches(report, "inlined_math", ROUNDS_RUN)?;
        rig.on_gpu(checks::idle_blame(report, ROUNDS_RUN * 5_000_000))
    })
}

pub fn ranks(rig: &Rig) -> Result<()> {
    rig.require(&["ompi_info", "--version"], "needs Open MPI")?;
    let mpirun = [
        "--",
        "mpirun",
        "--allow-run-as-root",
        "--oversubscribe",
        "-n",
        "4",
    ];
    rig.check(
        &[&mpirun[..], &[&rig.program("known"), "lines", ROUNDS]].concat(),
        |report| {
            checks::every_rank_is_timed(report, 4, ROUNDS_RUN)?;
            rig.on_gpu(checks::inlined_math(report))
        },
    )
}

pub fn transpose_diff(rig: &Rig) -> Result<()> {
    for mode in ["transpose-slow", "transpose-fixed"] {
        rig.record(mode, &["--", "known", mode, ROUNDS])?;
    }
    let diff = |old, new| {
        rig.try_run(&["gpuprof", "diff", old, new, "--fail-above", "10"])
            .map(|output| output.status)
    };
    ensure!(
        diff("transpose-slow", "transpose-fixed")? == 0,
        "the fix counts as a regression"
    );
    rig.on_gpu(
        diff("transpose-fixed", "transpose-slow").and_then(|status| {
            ensure!(status == 1, "undoing the fix counts as no regression");
            Ok(())
        }),
    )
}

/// The kernel takes under half a millisecond on a large GPU, so the interval is shorter than usual.
pub fn dram_bandwidth(rig: &Rig) -> Result<()> {
    rig.check(
        &[
            "--gpu-counters",
            "--counter-interval=50us",
            "--",
            "known",
            "copy",
            ROUNDS,
        ],
        |report| {
            checks::launches(report, "copy", ROUNDS_RUN)?;
            rig.on_gpu(checks::dram_bandwidth(report, "copy", 2 * (512 << 20)))
        },
    )
}
