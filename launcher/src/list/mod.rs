//! `gpuprof list`: the events, presets, GPU counters and stall reasons, and which of them work here.

mod gpu;
mod host;
mod text;

use std::process::ExitCode;

use anyhow::bail;
use gpuprof_counters::Machine;
use serde::Serialize;

use crate::listing::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// Show only names, kinds and mappings that contain this; `*` stands for anything
    pattern: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Preset,
    Software,
    Hardware,
    Cache,
    Native,
    Pmu,
    GpuCounter,
    StallReason,
}

impl Kind {
    fn title(self) -> &'static str {
        match self {
            Self::Preset => "Presets",
            Self::Software => "Software events",
            Self::Hardware => "Generic hardware events",
            Self::Cache => "Generic cache events (their meaning differs between CPUs)",
            Self::Native => "Native events behind the presets",
            Self::Pmu => "PMU events from sysfs",
            Self::GpuCounter => "GPU counters (stat, record --gpu-counters)",
            Self::StallReason => "GPU stall reasons (record)",
        }
    }
}

/// All that is known of a name before anything is opened.
#[derive(Serialize)]
struct About {
    name: String,
    kind: Kind,
    other_names: Vec<&'static str>,
    description: Option<&'static str>,
    maps_to: Option<String>,
    derived: bool,
    caveat: Option<&'static str>,
    sources: Vec<String>,
}

impl About {
    fn new(kind: Kind, name: &str, description: Option<&'static str>) -> Self {
        Self {
            name: name.into(),
            kind,
            other_names: Vec::new(),
            description,
            maps_to: None,
            derived: false,
            caveat: None,
            sources: Vec::new(),
        }
    }

    fn matches(&self, pattern: &str) -> bool {
        let kind = serde_json::to_value(self.kind).ok();
        let own = [
            Some(self.name.as_str()),
            self.maps_to.as_deref(),
            kind.as_ref().and_then(|kind| kind.as_str()),
        ];
        own.into_iter()
            .flatten()
            .chain(self.other_names.iter().copied())
            .any(|text| contains(text, pattern))
    }
}

struct Row {
    about: About,
    /// The name with the modes that would really be counted, or why it is off.
    state: Result<String, String>,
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

/// Whether the pattern's pieces appear in `text` in order, in any case.
fn contains(text: &str, pattern: &str) -> bool {
    let (text, pattern) = (text.to_lowercase(), pattern.to_lowercase());
    pattern
        .split('*')
        .try_fold(text.as_str(), |rest, piece| {
            rest.split_once(piece).map(|(_, after)| after)
        })
        .is_some()
}
