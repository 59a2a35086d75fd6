//! The tests: what each runs, and which checks follow.

use anyhow::{Result, ensure};

use crate::checks;
use crate::rig::Rig;

pub type Case = (&'static str, fn(&Rig) -> Result<()>);

pub const CASES: [Case; 17] = [
    ("jit-sample", |rig| {
        rig.check(&["--", "matrixMulDynlinkJIT"], checks::jit_sample)
    }),
    ("demo", demo),
    ("preload", preload),
    ("lines", lines),
    ("graph", graph),
    ("threads", threads),
    ("storm", storm),
    ("callers", |rig| callers(rig, &[])),
    ("callers-exact", |rig| callers(rig, &["--exact"])),
    ("idle", idle),
    ("ranks", ranks),
    ("train", train),
    ("transpose-diff", transpose_diff),
    ("dram-bandwidth", dram_bandwidth),
    ("doctor", doctor),
    ("overhead-lines", |rig| overhead(rig, "lines")),
    ("overhead-streams", |rig| overhead(rig, "streams")),
];

const ROUNDS: &str = "100";
/// With the round that warms up.
const ROUNDS_RUN: u64 = 101;

fn demo(rig: &Rig) -> Result<()> {
    let output = rig.run(&["gpuprof", "demo"])?;
    ensure!(
        output.stdout.contains("the product is right"),
        "the demo did not run its sample"
    );
    ensure!(
        output.stdout.contains("dot += a_square"),
        "the demo shows no hot line"
    );
    Ok(())
}

fn preload(rig: &Rig) -> Result<()> {
    let library = format!(
        "LD_PRELOAD={}",
        rig.run(&["gpuprof", "lib-path"])?.stdout.trim_end()
    );
    let sources = format!("GPUPROF_SOURCE_MAP=/gpuprof/samples={}", rig.packed(""));
    rig.run(&[
        "env",
        &library,
        &sources,
        "GPUPROF_OUTPUT=profile",
        "matrixMulDynlinkJIT",
    ])?;
    checks::jit_sample(&rig.report("profile")?)
}

fn lines(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "lines", ROUNDS], |report| {
        for symbol in [
            "inlined_math",
            "scattered_load",
            "uneven_barrier",
            "bank_conflict",
        ] {
            checks::launches(report, symbol, ROUNDS_RUN)?;
        }
        checks::inlined_math(report)?;
        checks::scattered_load(report)?;
        checks::uneven_barrier(report)?;
        checks::bank_conflict(report)
    })
}

fn graph(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "graph", ROUNDS], |report| {
        checks::launches(report, "inlined_math", 10 * ROUNDS_RUN)?;
        checks::launches(report, "scattered_load", 10 * ROUNDS_RUN)?;
        checks::inlined_math(report)?;
        checks::scattered_load(report)
    })
}

fn threads(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "threads", ROUNDS], |report| {
        checks::launches(report, "inlined_math", 400 * ROUNDS_RUN)
    })
}

fn storm(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "storm", ROUNDS], |report| {
        checks::launches(report, "nothing", 1000 * ROUNDS_RUN)
    })
}

fn callers(rig: &Rig, options: &[&str]) -> Result<()> {
    rig.check(
        &[options, &["--", "known", "callers", ROUNDS]].concat(),
        |report| checks::callers_at_three_to_one(report, ROUNDS_RUN),
    )
}

fn idle(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "idle", ROUNDS], |report| {
        checks::idle_blame(report, ROUNDS_RUN * 5_000_000)
    })
}

fn ranks(rig: &Rig) -> Result<()> {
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
        &[&mpirun[..], &[&rig.packed("known"), "lines", ROUNDS]].concat(),
        |report| {
            checks::every_rank_is_timed(report, 4, ROUNDS_RUN)?;
            checks::inlined_math(report)
        },
    )
}

fn train(rig: &Rig) -> Result<()> {
    rig.require(
        &[
            "python3",
            "-c",
            "import torch; assert torch.cuda.is_available()",
        ],
        "needs PyTorch with CUDA",
    )?;
    rig.check(
        &["--", "python3", &rig.packed("train.py"), "gpu-bound"],
        |report| {
            checks::training_has_stalls(report)?;
            checks::training_lines(report)
        },
    )
}

fn transpose_diff(rig: &Rig) -> Result<()> {
    for mode in ["transpose-slow", "transpose-fixed"] {
        rig.record(mode, &["--", "known", mode, ROUNDS])?;
    }
    let diff = |old, new| {
        rig.try_run(&["gpuprof", "diff", old, new, "--fail-above", "10"])
            .map(|output| output.code)
    };
    ensure!(
        diff("transpose-slow", "transpose-fixed")? == Some(0),
        "the fix counts as a regression"
    );
    ensure!(
        diff("transpose-fixed", "transpose-slow")? == Some(1),
        "undoing the fix counts as no regression"
    );
    Ok(())
}

/// The kernel takes under half a millisecond on a large GPU, so the interval is shorter than usual.
fn dram_bandwidth(rig: &Rig) -> Result<()> {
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
            checks::dram_bandwidth(report, "copy", 2 * (512 << 20))
        },
    )
}

fn doctor(rig: &Rig) -> Result<()> {
    let printed = rig.run(&["gpuprof", "doctor"])?.stdout;
    for row in [
        "driver",
        "GPU 0",
        "libcupti",
        "tracing",
        "PC sampling",
        "GPU counters",
        "JIT forcing",
    ] {
        let said = printed
            .lines()
            .find_map(|line| line.strip_prefix(row))
            .unwrap_or_default()
            .trim_start();
        ensure!(said.starts_with("ok"), "{row}: {said}");
    }
    Ok(())
}

/// Runs alternate, so that a GPU that warms up slows both alike.
fn overhead(rig: &Rig, mode: &str) -> Result<()> {
    let (mut alone_us, mut profiled_us) = ([0.0; 5], [0.0; 5]);
    for (run, (alone, profiled)) in alone_us.iter_mut().zip(&mut profiled_us).enumerate() {
        *alone = checks::round_us(&rig.run(&["known", mode, "1000"])?.stdout)?;
        *profiled = checks::round_us(
            &rig.record(&format!("profile-{run}"), &["--", "known", mode, "1000"])?
                .stdout,
        )?;
    }
    // A run that sampled nothing would be cheap for the wrong reason.
    checks::inlined_math(&rig.report("profile-0")?)?;
    checks::at_most_one_percent_slower(alone_us, profiled_us)
}
