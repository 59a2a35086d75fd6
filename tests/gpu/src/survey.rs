//! What a bug report should say of the machine.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::gpu::Gpu;
use crate::results::SURVEY;
use crate::rig::{Rig, Site};

/// Finds the GPU. What the other commands print, or why they cannot, stays in their logs.
pub fn gpu(site: &Site, limit: Duration) -> Result<Gpu> {
    let rig = Rig::new(site, SURVEY, limit)?;
    let this_program = std::env::current_exe()?;
    let probe = rig.try_run(&[&this_program.to_string_lossy(), "--probe"]);
    for command in [
        &["gpuprof", "--version"][..],
        &["uname", "-srm"],
        &["nvidia-smi"],
    ] {
        rig.try_run(command).ok();
    }
    let probe = probe?;
    ensure!(probe.status != 1, "{}", probe.stdout.trim_end());
    serde_json::from_str(&probe.stdout)
        .with_context(|| format!("starting the driver ended with status {}", probe.status))
}
