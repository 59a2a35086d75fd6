//! What must be counted exactly.

use anyhow::{Result, ensure};

use crate::report::Report;

pub fn complete(report: &Report) -> Result<()> {
    ensure!(!report.processes.is_empty(), "no process was recorded");
    ensure!(
        report.processes.iter().all(|process| process.complete),
        "a process is incomplete"
    );
    Ok(())
}

pub fn launches(report: &Report, symbol: &str, expected: u64) -> Result<()> {
    let kernel = report.kernel(symbol)?;
    ensure!(
        kernel.launches == expected,
        "{symbol} has {} launches, not {expected}",
        kernel.launches
    );
    ensure!(kernel.gpu_time_ns > Some(0), "{symbol} has no GPU time");
    Ok(())
}

pub fn every_rank_is_timed(report: &Report, ranks: u32, launches_each: u64) -> Result<()> {
    let kernel = report.kernel("inlined_math")?;
    for rank in 0..ranks {
        let row = kernel
            .ranks
            .iter()
            .flatten()
            .find(|row| row.rank == Some(rank));
        let is_whole =
            row.is_some_and(|row| row.launches == launches_each && row.gpu_time_ns > Some(0));
        ensure!(
            is_whole,
            "rank {rank} should have {launches_each} timed launches: {row:?}"
        );
    }
    Ok(())
}

/// `bytes` went to the GPU, and may have come back. The driver may move a page more than once.
pub fn migrated(report: &Report, bytes: u64) -> Result<()> {
    let migrations = report
        .transfers
        .iter()
        .filter(|row| row.kind.starts_with("migration"));
    let moved: u64 = migrations.map(|row| row.bytes).sum();
    ensure!(
        (bytes..=4 * bytes).contains(&moved),
        "{moved} bytes migrated, of an allocation of {bytes}"
    );
    Ok(())
}
