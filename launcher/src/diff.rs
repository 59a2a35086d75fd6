//! `gpuprof diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use gpuprof_report::diff::{self, Outcome, Settings};
use gpuprof_report::{Request, view};

use crate::{output, report};

const REGRESSION: u8 = 1;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 for no regression, 1 for a regression, 2 if the profiles cannot be compared."
)]
pub struct Args {
    /// The profile or torch.profiler trace from before the change
    old: PathBuf,

    /// The profile from after it
    new: PathBuf,

    /// A regression is a rise beyond this and the noise, in total GPU time, busy time, exposed communication, or the mean time of a kernel with 1% of it
    #[arg(long, value_name = "PERCENT", default_value = "5", value_parser = parse_percent, allow_negative_numbers = true)]
    fail_above: f64,

    /// The runs differ in length on purpose: compare totals at NEW's launch counts
    #[arg(long)]
    per_launch: bool,

    /// Judge by the time of a step alone, host time included. The runs may differ in length
    #[arg(long)]
    per_step: bool,

    #[command(flatten)]
    part: report::Part,

    /// Show every row, not just the top ones
    #[arg(short, long)]
    all: bool,

    #[arg(short, long, value_enum, default_value = "text")]
    format: Format,

    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    /// One file to open in a browser
    Html,
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number
        .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
        .ok_or("give a percentage of 0 or more, such as 5 or 2.5")
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let load = |side: &str, folder: &Path| {
        report::load(&Request {
            selection: args.part.selection(),
            communication: args.part.communication(),
            ..Request::folder(folder)
        })
        .with_context(|| format!("cannot compare with the {side} profile"))
    };
    let (old, new) = (load("old", &args.old)?, load("new", &args.new)?);
    let settings = Settings {
        threshold: args.fail_above / 100.0,
        per_launch: args.per_launch,
        per_step: args.per_step,
    };
    let diff = diff::report(&diff::compare(&old, &new, settings)?);
    let document = || view::diff::document(&diff, view::Options { all: args.all });
    let width = output::width_of(args.output.as_deref());
    output::write(args.output.as_deref(), |out| match args.format {
        Format::Text => view::text::write(&document(), width, out),
        Format::Json => view::json::write_diff(&diff, out),
        Format::Html => view::html::write_diff(&diff, out),
        Format::Markdown => view::markdown::write(&document(), out),
    })?;
    // A CI log should say why its step failed, also when the comparison went elsewhere.
    if diff.outcome != Outcome::NoRegression
        && (args.output.is_some() || !matches!(args.format, Format::Text))
    {
        let (lead, text) = (diff.headline, &diff.reason);
        crate::say(view::format::plain(&format!("{lead} {text}")));
    }
    Ok(match diff.outcome {
        Outcome::NoRegression => ExitCode::SUCCESS,
        Outcome::Regression => REGRESSION.into(),
        Outcome::CannotCompare => crate::FAILURE.into(),
    })
}
