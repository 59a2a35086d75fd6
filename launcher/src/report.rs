//! `gpuprof report`.

use std::path::Path;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("reports are not built yet")
}

/// Completes a profile that was just recorded and prints its summary on stderr.
pub fn print_summary(_folder: &Path) -> anyhow::Result<()> {
    Ok(())
}
