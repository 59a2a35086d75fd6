//! Uses of CUPTI that rest on NVIDIA's documentation alone.

use anyhow::{Result, ensure};

use crate::checks;
use crate::rig::{Rig, Skipped};

pub fn twins(rig: &Rig, scene: &str) -> Result<()> {
    rig.check(&["--", "known", scene], |report| {
        checks::twins_are_told_apart(report, "scattered_load", [20, 60])
    })
}

/// Sampling must go on after a first kernel that may overflow it, with no option.
pub fn small_then_long(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "small-then-long"], |report| {
        checks::has_lines(report, "inlined_math", 20)?;
        rig.on_gpu(checks::inlined_math(report))
    })
}

pub fn unified_memory(rig: &Rig) -> Result<()> {
    rig.check(&["--", "known", "unified-memory"], |report| {
        checks::launches(report, "inlined_math", 1)?;
        if report.has_note("migrations_untraced") {
            return Err(Skipped("CUPTI cannot trace migrations here").into());
        }
        checks::migrated(report, 64 << 20)
    })
}

/// The program sees only the last GPU, which it calls 0. Then it sees none.
pub fn visible_devices(rig: &Rig) -> Result<()> {
    let ordinal = (rig.gpu.uuids.len() - 1).to_string();
    // A scheduler's choice is narrowed, never widened.
    let given = std::env::var("CUDA_VISIBLE_DEVICES").unwrap_or(ordinal);
    let last = given
        .split(',')
        .take(rig.gpu.uuids.len())
        .last()
        .unwrap_or_default();
    let record = |profile, visible: &str| {
        let setting = format!("CUDA_VISIBLE_DEVICES={visible}");
        rig.try_record(profile, &["--", "env", &setting, "known", "lines", "9"])
    };
    record("profile", last)?;
    rig.judge(|report| {
        checks::has_lines(report, "inlined_math", 10)?;
        let seen: Vec<_> = report.gpus.iter().map(|gpu| gpu.uuid.as_ref()).collect();
        ensure!(
            seen == [rig.gpu.uuids.last()],
            "the report's GPUs are {seen:?}, not the last of {:?}",
            rig.gpu.uuids
        );
        Ok(())
    })?;
    record("no-gpu", "")?;
    rig.on_gpu(rig.report("no-gpu").and_then(|report| {
        ensure!(
            report.has_note("no_gpu"),
            "with no visible GPU, the notes are {:?}",
            report.notes
        );
        Ok(())
    }))
}
