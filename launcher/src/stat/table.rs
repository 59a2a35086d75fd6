//! The summary as CSV, under the JSON's field names. An empty cell means not measured.

use gpuprof_report::view::csv::{cell, table, text};

use super::figure::Figure;
use super::view::Summary;

const COLUMNS: [&str; 14] = [
    "section",
    "requested",
    "name",
    "of",
    "value",
    "unit",
    "standard_deviation",
    "modes",
    "scaled",
    "counted_share",
    "reason",
    "maps_to",
    "caveat",
    "differs_from_papi",
];

pub fn csv(summary: &Summary) -> std::io::Result<String> {
    let mut rows = vec![COLUMNS.map(str::to_owned)];
    for (section, figures) in [
        ("events", &summary.host),
        ("gpu", &summary.gpu),
        ("times", &summary.times),
    ] {
        for figure in figures {
            rows.push(row(section, figure, None));
            let of = figure.requested().unwrap_or(&figure.name);
            rows.extend((figure.ratios.iter()).map(|ratio| row("ratios", ratio, Some(of))));
        }
    }
    table(rows).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn row(section: &str, figure: &Figure, of: Option<&str>) -> [String; COLUMNS.len()] {
    let words = |words: Option<&str>| cell(words.map(text));
    [
        section.into(),
        words(figure.requested()),
        text(&figure.name),
        words(of),
        cell(figure.mean()),
        text(&figure.unit),
        cell(figure.deviation()),
        cell(figure.modes.as_ref().map(|modes| modes.join(" "))),
        figure.is_scaled().to_string(),
        cell(figure.counted_share()),
        words(figure.reason()),
        words(figure.maps_to()),
        words(figure.caveat),
        words(figure.differs_from_papi()),
    ]
}
