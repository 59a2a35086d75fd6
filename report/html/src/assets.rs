//! The page's own files, which are built in as they are.

macro_rules! page_files {
    ($($path:literal),* $(,)?) => {
        &[$(include_str!(concat!("../../page/", $path))),*]
    };
}

pub const TEMPLATE: &str = include_str!("../../page/shell.html");

const STYLES: &[&str] = page_files![
    "styles/theme.css",
    "styles/layout.css",
    "styles/tables.css",
    "styles/overview.css",
    "styles/source.css",
    "styles/charts.css",
    "styles/steps.css",
    "styles/diff.css",
];

const HIGHLIGHTER_LICENCE: &str = include_str!("../../page/vendor/prism/LICENSE");
const HIGHLIGHTER: &[&str] = page_files![
    "vendor/prism/prism-core.min.js",
    "vendor/prism/prism-clike.min.js",
    "vendor/prism/prism-c.min.js",
    "vendor/prism/prism-cpp.min.js",
    "vendor/prism/prism-python.min.js",
    "vendor/prism/prism-rust.min.js",
];

/// They become one module, so their top-level names must differ, and `main.js` comes last.
const MODULES: &[&str] = page_files![
    "base/dom.js",
    "base/format.js",
    "base/embedded.js",
    "base/route.js",
    "base/links.js",
    "base/keys.js",
    "base/search.js",
    "base/theme.js",
    "base/tooltip.js",
    "base/table.js",
    "base/colours.js",
    "base/notes.js",
    "base/stacks.js",
    "base/stalls.js",
    "base/series.js",
    "base/plot.js",
    "overview/verdict.js",
    "overview/findings.js",
    "overview/activity.js",
    "overview/memory.js",
    "overview/operators.js",
    "overview/totals.js",
    "overview/endings.js",
    "overview/view.js",
    "kernels/table.js",
    "kernels/highlight.js",
    "kernels/source.js",
    "kernels/inspector.js",
    "kernels/listing.js",
    "kernels/callers.js",
    "kernels/character.js",
    "kernels/panes.js",
    "kernels/view.js",
    "site/view.js",
    "flame/tree.js",
    "flame/graph.js",
    "flame/view.js",
    "timeline/rows.js",
    "timeline/labels.js",
    "timeline/viewport.js",
    "timeline/ink.js",
    "timeline/paint.js",
    "timeline/input.js",
    "timeline/chart.js",
    "timeline/stretch.js",
    "timeline/matches.js",
    "timeline/places.js",
    "timeline/summary.js",
    "timeline/view.js",
    "steps/phases.js",
    "steps/typical.js",
    "steps/chart.js",
    "steps/slow.js",
    "ranks/communication.js",
    "ranks/lateness.js",
    "ranks/grid.js",
    "ranks/heat-map.js",
    "ranks/totals.js",
    "ranks/view.js",
    "diff/change.js",
    "diff/steps.js",
    "diff/summary.js",
    "diff/kernel.js",
    "main.js",
];

/// A browser hashes text with its line ends made `\n`, whatever a checkout made them.
fn joined<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

pub fn styles() -> String {
    joined(STYLES.iter().flat_map(|file| file.lines()))
}

pub fn highlighter() -> String {
    let files = ["/* Prism", HIGHLIGHTER_LICENCE, "*/"]
        .iter()
        .chain(HIGHLIGHTER);
    joined(files.flat_map(|file| file.lines()))
}

/// A page opened from disk cannot import modules, so the imports go and the modules share a scope.
pub fn code() -> String {
    let mut in_import = false;
    let lines = MODULES.iter().flat_map(|file| file.lines());
    joined(lines.filter(|line| {
        let dropped = in_import || line.starts_with("import ");
        in_import = dropped && !line.ends_with(';');
        !dropped
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_own_code_cannot_end_its_element() {
        for text in [styles(), highlighter(), code()] {
            for mark in ["</script", "<script", "<!--", "</style"] {
                assert!(!text.to_lowercase().contains(mark), "{mark}");
            }
        }
    }
}
