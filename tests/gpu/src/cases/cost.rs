//! What profiling costs.

use anyhow::{Result, ensure};

use crate::checks;
use crate::rig::{Output, Rig};

/// Runs alternate, so that a GPU that warms up slows both alike.
pub fn overhead(rig: &Rig, mode: &str) -> Result<()> {
    let (mut alone_us, mut profiled_us) = ([0.0; 5], [0.0; 5]);
    for (run, (alone, profiled)) in alone_us.iter_mut().zip(&mut profiled_us).enumerate() {
        *alone = checks::round_us(&rig.run(&["known", mode, "1000"])?.stdout)?;
        let profile = format!("profile-{run}");
        *profiled =
            checks::round_us(&rig.record(&profile, &["--", "known", mode, "1000"])?.stdout)?;
    }
    // A run that sampled nothing would be cheap for the wrong reason.
    checks::has_lines(
        &rig.report("profile-0")?,
        "inlined_math",
        if mode == "streams" { 4004 } else { 1001 },
    )?;
    rig.on_gpu(checks::at_most_one_percent_slower(alone_us, profiled_us))
}

fn bench(rig: &Rig, options: &[&str]) -> Result<Output> {
    let program = rig.program("gpu-bench");
    rig.require(
        &["test", "-x", &program],
        "needs gpu-bench beside the tests",
    )?;
    rig.require(&["python3", "--version"], "needs Python")?;
    rig.run(&[&[program.as_str()], options].concat())
}

/// Two short runs are too few to judge a time by. The table stays in the log.
pub fn bench_quick(rig: &Rig) -> Result<()> {
    let printed = bench(rig, &["--quick"])?.stdout;
    let lost = printed
        .lines()
        .find(|row| row.contains(": lost") && row.contains("missed"));
    ensure!(lost.is_none(), "{}", lost.unwrap_or_default());
    Ok(())
}

pub fn ten_minutes(rig: &Rig) -> Result<()> {
    let printed = bench(rig, &["--only", "ten-minutes"])?.stdout;
    let row = printed.lines().find(|row| row.contains("ten-minutes"));
    ensure!(
        row.is_some_and(|row| !row.contains("missed")),
        "{}",
        row.unwrap_or("the benchmark gave no figure")
    );
    Ok(())
}
