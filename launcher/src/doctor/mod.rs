//! `gpuprof doctor`: what works on this machine, found out by doing it, and the reason for all that does not.

mod child;
mod cuda;
mod fatbin;
mod finding;
mod gpu;
mod probe;
mod program;
mod reply;
mod required;
mod tools;
mod trial;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::anyhow;
use gpuprof_record::GpuCounter;
use gpuprof_report::view::format::plain;
use serde_json::json;

use crate::listing::{self, Format};
use child::Runner;
use finding::{Component, Finding};
use gpu::Gpus;
use probe::Probe;
use required::Required;

const DEFAULT_LIMIT_S: u32 = 60;
const DEFAULT_RUNNER: Runner = Runner {
    limit: Duration::from_secs(DEFAULT_LIMIT_S as u64),
};

#[derive(clap::Args)]
pub struct Args {
    /// Also look at this program's file; it is not run
    #[arg(value_hint = clap::ValueHint::CommandName)]
    program: Option<OsString>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with 1 if one of these rows is off, as in `driver,"PC sampling"` or `gpu-0,pc-sampling`
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    require: Vec<String>,
    /// Seconds after which a check counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = DEFAULT_LIMIT_S, value_parser = clap::value_parser!(u32).range(1..=3600))]
    time_limit: u32,
    #[arg(long, hide = true, value_enum)]
    probe: Option<Probe>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if let Some(probe) = args.probe {
        return reply::run(probe, &args.program.unwrap_or_default());
    }
    let find = |name: &OsString| {
        let here = Path::new(name).is_file().then(|| name.into());
        which::which(name)
            .ok()
            .or(here)
            .ok_or_else(|| anyhow!("{}: no such program, here or on PATH", name.display()))
    };
    let program = args.program.as_ref().map(find).transpose()?;
    let required = Required::new(&args.require, program.is_some())?;
    let runner = Runner {
        limit: Duration::from_secs(args.time_limit.into()),
    };
    let executable = program
        .as_ref()
        .map(|path| program::interpreter(path).unwrap_or_else(|| path.clone()));

    let mut components = Gpus::survey(runner).components();
    components.extend([
        Component::new("perf sampling", tools::perf_sampling(runner)),
        Component::new("hardware counters", runner.ask(Probe::HardwareCounters, "")),
        Component::new(
            "Python frames",
            tools::python_frames(runner, executable.as_deref()),
        ),
        Component::new("nvdisasm", tools::nvdisasm(runner)),
        Component::new("libotf2", runner.ask(Probe::Otf2, "")),
        Component::new("output folder", tools::output_folder()),
    ]);
    components.extend(
        program
            .iter()
            .flat_map(|path| program::components(runner, path)),
    );
    listing::print(&match args.format {
        Format::Text => text(&components),
        Format::Json => listing::json(
            &json!({ "components": components.iter().map(json).collect::<Vec<_>>() }),
        )?,
    })?;
    let unmet = required.unmet(&components);
    if unmet.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("gpuprof: required, but off: {}", plain(&unmet.join(", ")));
    Ok(ExitCode::FAILURE)
}

/// The GPU counters that a trial recording delivers.
pub fn offered_counters() -> Finding<BTreeSet<GpuCounter>> {
    Gpus::survey(DEFAULT_RUNNER).counters()
}

/// The stall reasons that CUPTI names for this GPU.
pub fn offered_stall_reasons() -> Finding<Vec<String>> {
    Gpus::survey(DEFAULT_RUNNER).stall_reasons()
}

fn json(Component { name, finding }: &Component) -> serde_json::Value {
    let reason = finding.as_ref().err();
    json!({
        "name": name,
        "available": finding.is_ok(),
        "reason": reason.map(|reason| reason.message()),
        "code": reason.map(|reason| reason.code()),
        "detail": finding.as_ref().ok(),
    })
}

/// A reason is given in full once; later rows name the row that has it.
fn text(components: &[Component]) -> String {
    let width = components
        .iter()
        .map(|component| component.name.len())
        .max()
        .unwrap_or(0);
    let row = |Component { name, finding }: &Component| {
        let first = components
            .iter()
            .find(|other| other.finding == *finding)
            .map_or(name, |other| &other.name);
        match finding {
            Ok(detail) => format!("{name:width$}  ok   {}\n", plain(detail)),
            Err(reason) if first == name => {
                format!("{name:width$}  off  {}\n", plain(reason.message()))
            }
            Err(_) => format!("{name:width$}  off  For the reason given under \"{first}\".\n"),
        }
    };
    components.iter().map(row).collect()
}
