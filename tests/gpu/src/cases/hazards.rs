//! Programs that a profiler can hang or break. Each must print and end as it does alone.

use anyhow::{Result, ensure};

use crate::checks;
use crate::report::Report;
use crate::rig::Rig;

/// Of `inlined_math`, in each scene.
const LAUNCHES: u64 = 20;
const ENDED_BY_SIGTERM: i32 = 128 + 15;

fn play(
    rig: &Rig,
    scene: &str,
    options: &[&str],
    status: i32,
    check: impl FnOnce(&Report) -> Result<()>,
) -> Result<()> {
    let alone = rig.try_run(&["known", scene])?;
    ensure!(
        alone.status == status,
        "without gpuprof it exited with {}:\n{}",
        alone.status,
        alone.stderr.trim_end()
    );
    let profiled = rig.try_record("profile", &[options, &["--", "known", scene]].concat())?;
    ensure!(
        profiled.status == status,
        "it exited with {}, and alone with {status}:\n{}",
        profiled.status,
        profiled.stderr.trim_end()
    );
    ensure!(
        profiled.stdout == alone.stdout,
        "it printed {:?}, and alone {:?}",
        profiled.stdout,
        alone.stdout
    );
    rig.judge(|report| {
        checks::launches(report, "inlined_math", LAUNCHES).and_then(|()| check(report))
    })
}

pub fn spin_flag(rig: &Rig) -> Result<()> {
    play(rig, "spin-flag", &[], 0, |report| {
        checks::launches(report, "wait_for_flag", 1)
    })
}

/// The last samples may be given up here and on a signal, but no finished kernel's time.
pub fn exit_beside_kernel(rig: &Rig) -> Result<()> {
    play(rig, "endless", &[], 0, |_| Ok(()))
}

pub fn sigterm(rig: &Rig) -> Result<()> {
    play(rig, "sigterm", &[], ENDED_BY_SIGTERM, |_| Ok(()))
}

pub fn window(rig: &Rig) -> Result<()> {
    play(rig, "window", &["--capture=api"], 0, |report| {
        let outside = report
            .kernel("scattered_load")
            .map_or(0, |kernel| kernel.launches);
        ensure!(
            outside == 0,
            "{outside} launches from outside the window are counted"
        );
        checks::has_lines(report, "inlined_math", LAUNCHES)
    })
}

fn loaded_without_debug_info(report: &Report) -> Result<()> {
    checks::has_lines(report, "inlined_math", LAUNCHES)?;
    ensure!(
        report.has_note("jit_conflict"),
        "no note says that debug info was left out"
    );
    Ok(())
}

pub fn jit_conflict(rig: &Rig) -> Result<()> {
    play(rig, "jit-conflict", &[], 0, loaded_without_debug_info)
}

/// Nothing shows this conflict beforehand, so the load is made again from CUPTI's exit callback,
/// where NVIDIA allows no such call.
pub fn jit_retry(rig: &Rig) -> Result<()> {
    play(rig, "jit-retry", &[], 0, loaded_without_debug_info)
}
