//! Reads, analyses and presents gpuprof profiles. This crate only gathers those in its folder.
//!
//! [`load`] turns profile folders into one [`model::Profile`], [`analysis`] makes a report of it, and
//! [`view`] draws that report.
#![forbid(unsafe_code)]

pub use gpuprof_analysis::{self as analysis, diff, findings};
pub use gpuprof_cubin as cubin;
pub use gpuprof_load::{LoadError, Progress, Request, load, load_status, synthetic};
pub use gpuprof_model::{self as model, intervals, names, timeline};
pub use gpuprof_report_types as types;
pub use gpuprof_resolve as resolve;
pub use gpuprof_terms::{stalls, sum};

pub mod view {
    pub use gpuprof_html as html;
    pub use gpuprof_terms::format;
    pub use gpuprof_views::*;
}
