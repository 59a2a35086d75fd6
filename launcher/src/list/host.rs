//! The host's events, each opened to see whether it really counts.

use gpuprof_counters::{EntryKind, Machine, catalog, resolve, try_open};

use super::row::{About, Kind, Row};

pub fn rows(machine: &Machine, wanted: impl Fn(&About) -> bool) -> Vec<Row> {
    let abouts = catalog(machine).into_iter().map(|entry| About {
        kind: match entry.kind {
            EntryKind::Preset => Kind::Preset,
            EntryKind::Software => Kind::Software,
            EntryKind::Hardware => Kind::Hardware,
            EntryKind::Cache => Kind::Cache,
            EntryKind::Native => Kind::Native,
            EntryKind::Sysfs => Kind::Pmu,
        },
        name: entry.name,
        other_names: entry.other_names,
        description: entry.meaning,
        maps_to: entry.maps_to,
        derived: entry.derived,
        caveat: entry.caveat,
        differs_from_papi: entry.differs_from_papi,
        sources: entry.sources,
    });
    abouts
        .filter(wanted)
        .map(|about| Row {
            state: open(&about.name, machine),
            about,
        })
        .collect()
}

fn open(name: &str, machine: &Machine) -> Result<String, String> {
    let groups = resolve(name, machine).map_err(|error| error.message)?;
    let event = groups
        .iter()
        .flat_map(|group| &group.events)
        .next()
        .ok_or("it names no event")?;
    try_open(event, machine)
        .map(|modes| modes.label(name))
        .map_err(|refusal| refusal.to_string())
}
