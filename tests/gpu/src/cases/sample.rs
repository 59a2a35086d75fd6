//! What a new user runs first: `doctor`, and the JIT sample in each of its ways.

use anyhow::{Result, ensure};

use crate::checks;
use crate::rig::{Output, Rig};

pub fn doctor(rig: &Rig) -> Result<()> {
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

fn product_is_right(output: &Output) -> Result<()> {
    ensure!(
        output.status == 0 && output.stdout.contains("the product is right"),
        "the sample exited with {}:\n{}",
        output.status,
        output.stderr.trim_end()
    );
    Ok(())
}

fn judge(rig: &Rig, output: &Output) -> Result<()> {
    rig.on_gpu(product_is_right(output))?;
    rig.judge(|report| {
        checks::has_lines(report, "matrix_mul", 1)?;
        rig.on_gpu(checks::jit_sample(report))
    })
}

pub fn jit(rig: &Rig, option: &str) -> Result<()> {
    judge(
        rig,
        &rig.try_record("profile", &[option, "--", "matrixMulDynlinkJIT"])?,
    )
}

pub fn preload(rig: &Rig) -> Result<()> {
    let library = format!(
        "LD_PRELOAD={}",
        rig.run(&["gpuprof", "lib-path"])?.stdout.trim_end()
    );
    let sources = format!("GPUPROF_SOURCE_MAP={}", rig.source_map());
    judge(
        rig,
        &rig.try_run(&[
            "env",
            &library,
            &sources,
            "GPUPROF_OUTPUT=profile",
            "matrixMulDynlinkJIT",
        ])?,
    )
}

pub fn demo(rig: &Rig) -> Result<()> {
    let output = rig.try_run(&["gpuprof", "demo"])?;
    rig.on_gpu(product_is_right(&output))?;
    ensure!(
        output.stdout.contains("dot += a_square"),
        "the demo shows no hot line"
    );
    Ok(())
}
