//! Writes a profile in the formats of other tools.
//!
//! [`perfetto`], [`otf2`] and [`parquet`] stream single launches and samples, so they end where
//! `--max-size` ended the timeline. [`pprof`] and [`folded`] are made of totals, and cover the whole run.
#![deny(unsafe_code)]

mod events;
pub mod folded;
mod numbering;
mod omitted;
pub mod otf2;
pub mod parquet;
pub mod perfetto;
pub mod pprof;
mod sorter;
mod stacks;
mod tracks;

pub use events::Progress;
pub use omitted::{Format, omitted};
pub use stacks::{Weight, estimate};
