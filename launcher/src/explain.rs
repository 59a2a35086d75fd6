//! `gpuprof explain`.

use std::process::ExitCode;

use gpuprof_report::view::{explain, text};

use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// A stall reason such as long_scoreboard, or a report's words for it [default: list them]
    stall: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let document = if args.stall.is_empty() {
        explain::list()
    } else {
        explain::stall(&args.stall.join(" "))?
    };
    let width = output::width_of(None);
    output::write(None, |out| text::write(&document, width, out))?;
    Ok(ExitCode::SUCCESS)
}
