//! The known answers, as checks on a report.

use anyhow::{Context, Result, ensure};

use crate::report::{Kernel, Line, Report, passes_through};

const KNOWN: &str = include_str!("../../../samples/known/kernels/known.cu");
const MATRIX_MUL: &str = include_str!("../../../samples/matrix-mul/kernels/matrix_mul.cu");
const TRAIN: &str = include_str!("../../../samples/train.py");

fn line_with(source: &str, text: &str) -> Result<u32> {
    (1..)
        .zip(source.lines())
        .find(|(_, line)| line.contains(text))
        .map(|(number, _)| number)
        .with_context(|| format!("no line has {text}"))
}

pub fn complete(report: &Report) -> Result<()> {
    ensure!(!report.processes.is_empty(), "no process was recorded");
    ensure!(
        report.processes.iter().all(|process| process.complete),
        "a process is incomplete"
    );
    Ok(())
}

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

/// The busiest row of the line with this text, which must hold that share of the samples.
fn hot_line<'a>(
    kernel: &'a Kernel,
    source: &str,
    text: &str,
    least_percent: u64,
) -> Result<&'a Line> {
    let (symbol, number) = (&kernel.symbol, line_with(source, text)?);
    let total = kernel
        .samples
        .filter(|&samples| samples > 0)
        .with_context(|| format!("{symbol} has no samples"))?;
    let rows = || kernel.lines().filter(|row| row.line == number);
    let percent = rows().map(|row| row.samples).sum::<u64>() * 100 / total;
    ensure!(
        percent >= least_percent,
        "line {number} has {percent}% of {symbol}, under {least_percent}%"
    );
    let row = rows()
        .max_by_key(|row| row.samples)
        .context("the line has no row")?;
    ensure!(
        row.text.as_ref().is_some_and(|shown| shown.contains(text)),
        "line {number} is shown as {:?}",
        row.text
    );
    Ok(row)
}

fn main_stall(row: &Line, expected: &[&str]) -> Result<()> {
    let stall = row
        .stalls
        .iter()
        .max_by_key(|(_, samples)| **samples)
        .map_or("nothing", |(name, _)| name);
    ensure!(
        expected.contains(&stall),
        "line {} waits for {stall}, not {}",
        row.line,
        expected.join(" or ")
    );
    Ok(())
}

fn main_cause(kernel: &Kernel, text: &str) -> Result<()> {
    let number = line_with(KNOWN, text)?;
    let blamed = kernel
        .lines()
        .filter(|row| row.caused_samples > Some(0))
        .max_by_key(|row| row.caused_samples)
        .map(|row| row.line);
    ensure!(
        blamed == Some(number),
        "the stalls of {} are blamed on line {blamed:?}, not {number}",
        kernel.symbol
    );
    Ok(())
}

pub fn jit_sample(report: &Report) -> Result<()> {
    launches(report, "matrix_mul", 1)?;
    let kernel = report.kernel("matrix_mul")?;
    ensure!(
        kernel.samples >= Some(100),
        "a lone launch gave {:?} samples, under 100",
        kernel.samples
    );
    hot_line(kernel, MATRIX_MUL, "dot += a_square", 30).map(drop)
}

pub fn inlined_math(report: &Report) -> Result<()> {
    let row = hot_line(report.kernel("inlined_math")?, KNOWN, "[math]", 80)?;
    let call = line_with(KNOWN, "[math call]")?;
    ensure!(
        row.inlined_at.last().and_then(|place| place.line) == Some(call),
        "the hot line is not inlined at line {call}"
    );
    Ok(())
}

pub fn scattered_load(report: &Report) -> Result<()> {
    let kernel = report.kernel("scattered_load")?;
    main_stall(
        hot_line(kernel, KNOWN, "[scattered use]", 60)?,
        &["long_scoreboard"],
    )?;
    main_cause(kernel, "[scattered load]")
}

pub fn uneven_barrier(report: &Report) -> Result<()> {
    let kernel = report.kernel("uneven_barrier")?;
    main_stall(
        hot_line(kernel, KNOWN, "[after barrier]", 60)?,
        &["barrier"],
    )?;
    main_cause(kernel, "[barrier]")
}

pub fn bank_conflict(report: &Report) -> Result<()> {
    let row = hot_line(report.kernel("bank_conflict")?, KNOWN, "[conflict]", 40)?;
    main_stall(row, &["mio_throttle", "short_scoreboard"])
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

pub fn training_has_stalls(report: &Report) -> Result<()> {
    let has_stalls = |kernel: &&Kernel| {
        kernel
            .stalls
            .iter()
            .flatten()
            .any(|(_, &samples)| samples > 0)
    };
    let count = report.kernels.iter().filter(has_stalls).count();
    ensure!(
        count >= 5,
        "only {count} of {} kernels have stalls",
        report.kernels.len()
    );
    ensure!(
        report
            .notes
            .iter()
            .all(|note| note.code != "sampler_overflow"),
        "the sampler overflowed"
    );
    Ok(())
}

pub fn training_lines(report: &Report) -> Result<()> {
    for tag in ["[forward]", "[backward]", "[optimizer]"] {
        let number = line_with(TRAIN, tag)?;
        let mut places = report
            .kernels
            .iter()
            .flat_map(Kernel::callers)
            .flat_map(|caller| &caller.stack);
        let is_named = places.any(|place| {
            place.line == Some(number)
                && place
                    .file
                    .as_ref()
                    .is_some_and(|file| file.ends_with("train.py"))
        });
        ensure!(is_named, "no launch comes from train.py:{number} {tag}");
    }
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

#[cfg(test)]
mod tests;
