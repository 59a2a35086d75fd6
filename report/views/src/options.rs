//! How much of a report is shown.

use gpuprof_terms::format::count;

use crate::document::Table;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Lift the top-N cuts.
    pub all: bool,
}

impl Options {
    /// How many rows to show where `top` are usual.
    pub fn limit(self, top: usize) -> usize {
        if self.all { usize::MAX } else { top }
    }
}

/// Says how many of `rows` a table leaves out.
pub fn more(table: &mut Table, rows: usize, limit: usize) {
    if rows > limit {
        table.aside(
            0,
            format!("… {} more (--all)", count((rows - limit) as u64)),
        );
    }
}
