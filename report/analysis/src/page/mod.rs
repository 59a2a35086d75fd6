//! What only the HTML page shows. [`page`] adds it to the report.

mod activity;
mod code;
mod flame;
mod heat_map;
mod late_grid;
mod leads;
mod listing;
mod memory;
mod sites;
mod sources;
mod spots;
mod stacks;
mod step_chart;
mod steps;
mod timeline;
mod whole;

pub use whole::{PageError, page};
