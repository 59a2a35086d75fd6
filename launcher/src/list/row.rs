//! One name in the list.

use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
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
    pub fn title(self) -> &'static str {
        match self {
            Self::Preset => "Presets",
            Self::Software => "Software events",
            Self::Hardware => "Generic hardware events",
            Self::Cache => "Generic cache events (their meaning differs between CPUs)",
            Self::Native => "Native events behind the presets",
            Self::Pmu => "PMU events from sysfs",
            Self::GpuCounter => "GPU counters (stat, record --gpu-counters)",
            Self::StallReason => "GPU stall reasons (record, then report --kernel)",
        }
    }
}

/// All that is known of a name before anything is opened.
#[derive(Serialize)]
pub struct About {
    pub name: String,
    pub kind: Kind,
    pub other_names: Vec<&'static str>,
    pub description: Option<&'static str>,
    pub maps_to: Option<String>,
    pub derived: bool,
    pub caveat: Option<&'static str>,
    pub differs_from_papi: Option<&'static str>,
    pub sources: Vec<String>,
}

impl About {
    pub fn new(kind: Kind, name: &str, description: Option<&'static str>) -> Self {
        Self {
            name: name.into(),
            kind,
            other_names: Vec::new(),
            description,
            maps_to: None,
            derived: false,
            caveat: None,
            differs_from_papi: None,
            sources: Vec::new(),
        }
    }

    pub fn matches(&self, pattern: &str) -> bool {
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

pub struct Row {
    pub about: About,
    /// The name with the modes that would really be counted, or why it is off.
    pub state: Result<String, String>,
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
