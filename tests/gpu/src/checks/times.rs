//! Times and rates, which must be right within a margin.

use anyhow::{Context, Result, ensure};

use crate::report::{Report, passes_through};

/// The counters must agree, within 10%, with the bytes that a launch moves over the time that it takes.
pub fn dram_bandwidth(report: &Report, symbol: &str, bytes_per_launch: u64) -> Result<()> {
    let kernel = report.kernel(symbol)?;
    let counters = kernel
        .gpu_counters
        .as_ref()
        .context("the kernel has no GPU counters")?;
    let (read, written) = counters
        .dram_read_bytes_per_s
        .zip(counters.dram_write_bytes_per_s)
        .context("DRAM bytes were not counted")?;
    let expected = (bytes_per_launch * kernel.launches) as f64 * 1e9
        / kernel.gpu_time_ns.context("the kernel has no time")? as f64;
    ensure!(
        ((read + written) / expected - 1.0).abs() <= 0.1,
        "the counters give {:.0} GB/s, and bytes over time {:.0} GB/s",
        (read + written) / 1e9,
        expected / 1e9
    );
    Ok(())
}

pub fn callers_at_three_to_one(report: &Report, launches_each: u64) -> Result<()> {
    let kernel = report.kernel("inlined_math")?;
    let time_ns = |function| {
        let callers = || {
            kernel
                .callers()
                .filter(|caller| passes_through(&caller.stack, function))
        };
        let launches: u64 = callers().map(|caller| caller.launches).sum();
        ensure!(
            launches == launches_each,
            "{function} has {launches} launches, not {launches_each}"
        );
        Ok(callers()
            .filter_map(|caller| caller.gpu_time_ns)
            .sum::<u64>() as f64)
    };
    let ratio = time_ns("long_caller")? / time_ns("short_caller")?;
    ensure!(
        (2.7..=3.3).contains(&ratio),
        "the callers' GPU times are {ratio:.2} : 1, not 3 : 1"
    );
    Ok(())
}

/// `spun_ns` is how long the sample's function ran with the GPU idle.
pub fn idle_blame(report: &Report, spun_ns: u64) -> Result<()> {
    let rows = report
        .idle
        .iter()
        .flatten()
        .filter(|row| passes_through(&row.stack, "keep_gpu_waiting"));
    let percent = rows.map(|row| row.idle_ns).sum::<u64>() * 100 / spun_ns;
    ensure!(
        (80..=120).contains(&percent),
        "keep_gpu_waiting is charged {percent}% of the time it took"
    );
    Ok(())
}

/// Reads a sample's "MODE: 12.3 us/round".
pub fn round_us(stdout: &str) -> Result<f64> {
    let number = stdout
        .trim_end()
        .strip_suffix(" us/round")
        .and_then(|text| text.rsplit(' ').next());
    number
        .and_then(|number| number.parse().ok())
        .with_context(|| format!("no time in {stdout:?}"))
}

/// Compares medians, so that one disturbed run does not decide.
pub fn at_most_one_percent_slower(mut alone_us: [f64; 5], mut profiled_us: [f64; 5]) -> Result<()> {
    alone_us.sort_by(f64::total_cmp);
    profiled_us.sort_by(f64::total_cmp);
    let (alone, profiled) = (alone_us[2], profiled_us[2]);
    ensure!(
        profiled <= alone * 1.01,
        "a round takes {profiled} us profiled and {alone} us alone"
    );
    Ok(())
}
