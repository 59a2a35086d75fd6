//! Where samples and launches must fall in the source.

use anyhow::{Context, Result, ensure};

use super::counts::launches;
use crate::report::{Kernel, Line, Report};
use crate::sources::{KNOWN, MATRIX_MUL, TRAIN};

pub(super) fn line_with(source: &str, text: &str) -> Result<u32> {
    (1..)
        .zip(source.lines())
        .find(|(_, line)| line.contains(text))
        .map(|(number, _)| number)
        .with_context(|| format!("no line has {text}"))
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

/// The exact count, and samples on source lines, wherever they fall.
pub fn has_lines(report: &Report, symbol: &str, count: u64) -> Result<()> {
    launches(report, symbol, count)?;
    ensure!(
        report.kernel(symbol)?.lines().any(|row| row.samples > 0),
        "{symbol} has no samples on any line"
    );
    Ok(())
}

pub fn twins_are_told_apart(report: &Report, symbol: &str, counts: [u64; 2]) -> Result<()> {
    let mut builds: Vec<_> = (report
        .kernels
        .iter()
        .filter(|kernel| kernel.symbol == symbol))
    .map(|kernel| (kernel.launches, kernel.lines().any(|row| row.samples > 0)))
    .collect();
    builds.sort();
    ensure!(
        builds == counts.map(|count| (count, true)),
        "the builds' launches, and whether they have lines: {builds:?}"
    );
    Ok(())
}

/// `line_kind` is the least that will do: source lines are better than PTX lines.
pub fn longest_kernel_has_lines_and_caller(
    report: &Report,
    line_kind: &str,
    script: &str,
) -> Result<()> {
    let kernel = report.kernels.first().context("there is no kernel")?;
    let kind = kernel.line_kind.as_deref().unwrap_or("none");
    ensure!(
        kernel.samples > Some(0) && [line_kind, "source"].contains(&kind),
        "the lines of {} are: {kind}",
        kernel.symbol
    );
    let mut places = kernel.callers().flat_map(|caller| &caller.stack);
    ensure!(
        places.any(|place| place
            .file
            .as_ref()
            .is_some_and(|file| file.ends_with(script))),
        "no launch of {} comes from {script}",
        kernel.symbol
    );
    Ok(())
}
