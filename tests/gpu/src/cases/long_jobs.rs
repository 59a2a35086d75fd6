//! Jobs that keep running.

use anyhow::{Context, Result, ensure};

use super::python::require_pytorch;
use crate::rig::Rig;

/// `$1` runs once the job has been captured, and the job is then ended as a scheduler would.
const CAPTURED_JOB: &str = r#"
    gpuprof record -o profile --capture request -- known idle 2000000000 &
    trap 'kill $!; wait' EXIT
    until gpuprof capture profile --duration 1s; do kill -0 $! || exit; sleep 0.5; done
    eval "$1""#;

fn after_a_capture(rig: &Rig, script: &str) -> Result<()> {
    rig.run(&["sh", "-c", CAPTURED_JOB, "sh", script]).map(drop)
}

/// The second window shows that a sampler can be stopped and started again beside a running program.
pub fn capture(rig: &Rig) -> Result<()> {
    let twice = "for _ in 1 2; do sleep 1; gpuprof capture profile --duration 2s || exit; done";
    after_a_capture(rig, twice)?;
    for window in ["--window=2", "--window=3"] {
        let report = rig.report_of(&["profile", window])?;
        let kernel = report.kernel("inlined_math")?;
        ensure!(kernel.gpu_time_ns > Some(0), "{window} has no GPU time");
        let has_lines = kernel.lines().any(|line| line.samples > 0);
        ensure!(has_lines, "{window} has no samples on any line");
    }
    Ok(())
}

pub fn running_report(rig: &Rig) -> Result<()> {
    after_a_capture(rig, "gpuprof report profile --format json -o running.json")?;
    let report = rig.saved_report("running.json")?;
    ensure!(
        report.has_note("still_running") && !report.has_note("incomplete"),
        "the job is not said to be running: {:?}",
        report.notes
    );
    Ok(())
}

/// The host is what holds this size back, so a range lasts as long as its step.
pub fn latency(rig: &Rig) -> Result<()> {
    require_pytorch(rig)?;
    let words = [
        "--",
        "python3",
        &rig.source("train.py"),
        "launch-bound",
        "500",
    ];
    let printed = rig.record("profile", &words)?.stdout;
    let step_us: f64 = (printed.split_whitespace().nth(1))
        .context("train.py printed no time")?
        .parse()?;
    rig.judge(|report| {
        let step = report.ranges.iter().find(|range| range.name == "step");
        let median_ns = step.and_then(|step| step.host_p50_ns);
        let median_us = median_ns.context("the range `step` has no median")? as f64 / 1e3;
        ensure!(
            (median_us / step_us - 1.0).abs() <= 0.2,
            "the median is {median_us} µs, and the program timed {step_us} µs a step"
        );
        Ok(())
    })
}
