//! `gpuprof stat`: host counters for a whole process tree, beside the GPU's time, copies and counters.

mod figure;
mod gpu;
mod host;
mod run;
mod table;
mod view;

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use gpuprof_counters::{Machine, resolve};
use gpuprof_record::Notice;
use gpuprof_report::view::format::plain;

use crate::listing;
use crate::record::exit_like;
use run::{GpuUse, Run};
use view::Summary;

const DEFAULT_EVENTS: &str = "task-clock,context-switches,cpu-migrations,page-faults,{cycles,instructions},{branches,branch-misses}";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// A row for each figure and each ratio; notes go to stderr
    Csv,
}

#[derive(clap::Args)]
pub struct Args {
    /// Events to count, in perf's spellings or as PAPI presets; may be repeated. See `gpuprof list`
    #[arg(short, long = "event", value_name = "EVENTS", default_value = DEFAULT_EVENTS)]
    events: Vec<String>,
    /// Run the program this many times, and show each figure's mean and spread
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeat: u32,
    /// Count the host alone, with nothing loaded into the program
    #[arg(long)]
    no_gpu: bool,
    /// Keep the GPU's timings, but leave its counters to others
    #[arg(long)]
    no_gpu_counters: bool,
    /// Text goes to stderr; JSON and CSV go to stdout once the program has ended
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write to this file instead
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let machine = Machine::here();
    let lists = args.events.iter().map(|list| resolve(list, &machine));
    let groups = lists
        .collect::<Result<Vec<_>, _>>()
        .map_err(crate::gpu_names::redirect)?
        .concat();
    // Opened first, so that a bad path costs no run; emptied last, so that a failed start costs no old result.
    let open = |path: &PathBuf| {
        File::options()
            .append(true)
            .create(true)
            .open(path)
            .with_context(|| format!("cannot write to {}", path.display()))
    };
    let file = args.output.as_ref().map(open).transpose()?;
    let no_driver = !args.no_gpu && cupti_sys::Driver::load().is_err();
    let gpu_use = match (args.no_gpu || no_driver, args.no_gpu_counters) {
        (true, _) => GpuUse::None,
        (false, true) => GpuUse::Timings,
        (false, false) => GpuUse::Counters,
    };

    let mut runs: Vec<Run> = Vec::new();
    while runs.len() < args.repeat as usize
        && runs.last().is_none_or(|run| run.status.signal().is_none())
    {
        match Run::of(&args.command, &groups, &machine, gpu_use)? {
            Ok(run) => runs.push(run),
            Err(not_started) => return Ok(not_started),
        }
    }

    let (gpu, mut notes) = gpu::figures(&runs);
    notes.extend(no_driver.then(|| Notice::NoDriver.into()));
    notes.extend(host::notes(&runs, args.repeat));
    let command = args
        .command
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let summary = Summary {
        command,
        runs: runs.len(),
        host: host::counts(&runs),
        times: host::times(&runs),
        gpu,
        notes,
    };
    let shown = match args.format {
        Format::Text => view::text(&summary),
        Format::Json => listing::json(&view::json(&summary))?,
        Format::Csv => {
            for note in &summary.notes {
                writeln!(std::io::stderr(), "gpuprof: {}", plain(&note.message)).ok();
            }
            table::csv(&summary)?
        }
    };
    match (file, args.format) {
        (Some(mut file), _) => {
            // A pipe or a terminal has no length to set.
            file.set_len(0).ok();
            file.write_all(shown.as_bytes())
                .context("cannot write the counts")?;
        }
        (None, Format::Json | Format::Csv) => listing::print(&shown)?,
        (None, Format::Text) => drop(std::io::stderr().write_all(shown.as_bytes())),
    }
    let failure = runs
        .iter()
        .map(|run| run.status)
        .rfind(|status| !status.success());
    // Ending by a signal would leave the profiles behind.
    drop(runs);
    Ok(failure.map_or(ExitCode::SUCCESS, exit_like))
}
