//! `gpuprof list`: the events, presets, GPU counters and stall reasons, and which of them work here.

mod gpu;
mod host;
mod row;
mod text;

use std::process::ExitCode;

use anyhow::bail;
use gpuprof_counters::Machine;
use serde::Serialize;

use self::row::{About, Row};
use crate::listing::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// Show only names, kinds and mappings that contain this; `*` stands for anything
    pattern: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let machine = Machine::here();
    let pattern = args.pattern.as_deref().unwrap_or_default();
    let wanted = |about: &About| about.matches(pattern);
    let mut rows = host::rows(&machine, wanted);
    rows.extend(gpu::rows(wanted));
    if rows.is_empty() {
        // The resolver's complaint has the nearest names.
        let nearest = gpuprof_counters::resolve(pattern, &machine)
            .err()
            .filter(|error| error.message.contains("did you mean"));
        match nearest {
            Some(error) => bail!("{}", error.message),
            None => bail!("nothing matches `{pattern}`; `gpuprof list` shows everything"),
        }
    }
    let cores: Vec<&str> = machine
        .cores()
        .into_iter()
        .map(|core| core.name())
        .collect();
    listing::print(&match args.format {
        Format::Text => text::text(&cores, &rows),
        Format::Json => listing::json(
            &serde_json::json!({ "cores": cores, "events": rows.iter().map(json).collect::<Vec<_>>() }),
        )?,
    })?;
    Ok(ExitCode::SUCCESS)
}

fn json(row: &Row) -> impl Serialize {
    #[derive(Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        about: &'a About,
        available: bool,
        counts_as: Option<&'a String>,
        reason: Option<&'a String>,
    }
    Json {
        about: &row.about,
        available: row.state.is_ok(),
        counts_as: row.state.as_ref().ok(),
        reason: row.state.as_ref().err(),
    }
}
