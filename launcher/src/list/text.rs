//! The list for a terminal: a section for each kind, with its reasons as footnotes.

use gpuprof_report::view::format::plain;

use super::row::{About, Row};
use crate::listing::Footnotes;

pub fn text(cores: &[&str], rows: &[Row]) -> String {
    let mut out = format!("CPU: {}\n", cores.join("; "));
    for section in rows.chunk_by(|a, b| a.about.kind == b.about.kind) {
        out += &format!("\n{}\n", section[0].about.kind.title());
        let mut reasons = Footnotes::default();
        let width = section
            .iter()
            .map(|row| row.state.as_ref().unwrap_or(&row.about.name).len())
            .max()
            .unwrap_or(0);
        for Row { about, state } in section {
            let (name, state) = match state {
                Ok(label) => (label, "yes".to_owned()),
                Err(reason) => (&about.name, format!("off {}", reasons.mark(reason))),
            };
            out += plain(&format!("  {name:width$}  {state:8}  {}", details(about))).trim_end();
            out.push('\n');
        }
        out += &reasons.text();
    }
    out
}

fn details(about: &About) -> String {
    let parts = [
        about.description.map(str::to_owned),
        about.maps_to.as_ref().map(|formula| format!("= {formula}")),
        about.derived.then(|| "(derived)".into()),
        about.caveat.map(|caveat| format!("({caveat})")),
        about.differs_from_papi.map(|how| format!("({how})")),
        (!about.other_names.is_empty()).then(|| format!("(also {})", about.other_names.join(", "))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
