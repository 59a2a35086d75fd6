//! Makes the typed report of a [`Profile`](gpuprof_model::Profile): every figure, name, label and
//! note, once. There is a file for each section, and [`report`] gathers them.
#![forbid(unsafe_code)]

mod assembly;
mod call_sites;
mod callers;
mod categories;
mod character;
mod command;
mod communication;
mod context;
mod counters;
mod cut;
pub mod diff;
mod distinct;
mod explanation;
mod files;
pub mod findings;
mod host;
mod hot_lines;
mod idle;
mod kernel;
mod labels;
mod latency;
mod lines;
mod operators;
mod page;
mod phases;
mod ranges;
mod rank_comparison;
mod ranks;
mod report;
mod run;
mod selection;
mod stragglers;
mod summary;
mod transfers;
mod unobserved;
mod verdict;
mod waits;
mod work;

pub use call_sites::{SiteWork, by_call_site};
pub use callers::{Caller, callers};
pub use context::{Context, Request};
pub use gpuprof_model::call_site;
pub use gpuprof_report_types::{Bound, RankSpread};
pub use host::self_function;
pub use labels::Labels;
pub use page::{PageError, page};
pub use ranges::{RangeWork, ranges};
pub use ranks::{Ranks, ranks};
pub use report::report;
pub use selection::{NoSuchKernel, matching_kernels};
pub use transfers::{TransferTotal, transfers};
pub use verdict::verdict;
pub use waits::{Waiting, waiting};
