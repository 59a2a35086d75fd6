//! Every event that has a name on this machine, and what it maps to.

use perf_event_open_sys::bindings::PERF_TYPE_SOFTWARE;

use crate::presets::{Native, Preset};
use crate::{Core, Machine, Tool, cache, generic};

const GENERIC_SOURCE: &str = "Linux 6.12, include/uapi/linux/perf_event.h";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    Preset,
    Software,
    Hardware,
    Cache,
    /// One of the vendor's events that presets are made of.
    Native,
    Sysfs,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    /// As [`crate::resolve`] takes it.
    pub name: String,
    pub other_names: Vec<&'static str>,
    pub meaning: Option<&'static str>,
    /// A preset's sum, a raw code or a PMU's terms.
    pub maps_to: Option<String>,
    /// Made of more than one event.
    pub derived: bool,
    /// Where this mapping differs from the name's plain meaning.
    pub caveat: Option<&'static str>,
    /// Where this mapping differs from PAPI's.
    pub differs_from_papi: Option<&'static str>,
    /// The event lists that the mapping was checked against.
    pub sources: Vec<String>,
}

impl Entry {
    fn new(kind: EntryKind, name: impl Into<String>) -> Self {
        Self {
            kind,
            name: name.into(),
            other_names: Vec::new(),
            meaning: None,
            maps_to: None,
            derived: false,
            caveat: None,
            differs_from_papi: None,
            sources: Vec::new(),
        }
    }
}

pub fn catalog(machine: &Machine) -> Vec<Entry> {
    let mut entries = Vec::new();
    for preset in Preset::listed() {
        entries.extend(preset_entries(preset, machine));
    }
    entries.extend(Tool::ALL.map(|(_, name, meaning)| Entry {
        meaning: Some(meaning),
        ..Entry::new(EntryKind::Software, name)
    }));
    entries.extend(generic::NAMED.iter().map(|event| {
        let kind = if event.kind == PERF_TYPE_SOFTWARE {
            EntryKind::Software
        } else {
            EntryKind::Hardware
        };
        Entry {
            other_names: event.names[1..].to_vec(),
            meaning: Some(event.meaning),
            ..Entry::new(kind, event.names[0])
        }
    }));
    entries.extend(cache::names().map(|name| Entry::new(EntryKind::Cache, name)));
    let cores = machine.cores();
    entries.extend(Native::all().filter_map(|native| {
        let &core = cores.iter().find(|&&core| native.is_on(core))?;
        Some(Entry {
            other_names: native.older_name().into_iter().collect(),
            maps_to: Some(native.spelt_raw()),
            sources: vec![native.source(core)],
            ..Entry::new(EntryKind::Native, native.name)
        })
    }));
    for pmu in &machine.pmus {
        entries.extend(pmu.event_names().iter().map(|name| Entry {
            maps_to: pmu.event(name).map(|(terms, _)| terms),
            ..Entry::new(EntryKind::Sysfs, format!("{}/{name}/", pmu.name))
        }));
    }
    entries
}

/// The preset itself and, where the kinds of core of a hybrid CPU disagree, the preset on each kind that has its own sum.
fn preset_entries(preset: Preset, machine: &Machine) -> Vec<Entry> {
    let cores = machine.cores();
    let formula = |core: Core| preset.on(core).ok().map(|mapping| mapping.formula);
    if cores.iter().all(|&core| formula(core) == formula(cores[0])) {
        return vec![preset_entry(preset, preset.name.to_owned(), cores[0])];
    }
    let per_kind = machine.core_pmus().filter_map(|pmu| {
        let core = pmu
            .core
            .filter(|&core| formula(core).is_some() && formula(core) != formula(Core::Other))?;
        Some(preset_entry(
            preset,
            format!("{}/{}/", pmu.name, preset.name),
            core,
        ))
    });
    std::iter::once(preset_entry(preset, preset.name.to_owned(), Core::Other))
        .chain(per_kind)
        .collect()
}

fn preset_entry(preset: Preset, name: String, core: Core) -> Entry {
    let entry = Entry {
        meaning: Some(preset.meaning),
        ..Entry::new(EntryKind::Preset, name)
    };
    let Ok(mapping) = preset.on(core) else {
        return entry;
    };
    let source = |(name, _)| {
        Native::find(name, core).map_or(GENERIC_SOURCE.to_owned(), |native| native.source(core))
    };
    let mut sources: Vec<String> = mapping.operands().map(source).collect();
    sources.sort();
    sources.dedup();
    Entry {
        maps_to: Some(mapping.formula.to_owned()),
        derived: mapping.operands().count() > 1,
        caveat: mapping.caveat,
        differs_from_papi: mapping.differs_from_papi(),
        sources,
        ..entry
    }
}
