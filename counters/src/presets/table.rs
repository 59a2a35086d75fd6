//! The table of presets by core in the manual.

use super::preset::Preset;
use crate::Core;

/// In Markdown: `●` is PAPI's own sum, `◐` differs from it, and `○` is a preset that PAPI lacks on that core.
pub fn preset_table() -> String {
    let row = |name: &str, meaning: &str, cells: [&str; Core::WITH_TABLES.len()]| {
        format!("| {name} | {meaning} | {} |\n", cells.join(" | "))
    };
    let mut table = row("preset", "counts", Core::WITH_TABLES.map(Core::word));
    table += &row("---", "---", Core::WITH_TABLES.map(|_| ":-:"));
    for preset in Preset::listed() {
        let mark = |core| match preset.on(core) {
            Err(_) => "",
            Ok(mapping) if mapping.in_papi == Some(false) => "○",
            Ok(mapping) if mapping.differs_from_papi().is_some() => "◐",
            Ok(_) => "●",
        };
        let name = format!("`{}`", preset.name);
        table += &row(&name, preset.meaning, Core::WITH_TABLES.map(mark));
    }
    table
}
