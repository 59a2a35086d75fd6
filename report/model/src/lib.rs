//! The one model behind every view and export: all processes merged, everything interned.
//!
//! A [`Profile`] is indexed by its ids: `profile[kernel_id]`, `profile[stack_id]`. Times are
//! nanoseconds on one axis that starts with the earliest process. The model holds totals; single
//! launches and samples are streamed by [`crate::timeline`].
#![forbid(unsafe_code)]

mod categories;
pub mod chains;
mod code;
pub mod communication;
mod counters;
mod coverage;
mod cut;
mod durations;
mod early;
mod floors;
pub mod fold;
mod host;
mod idle;
mod ids;
mod imported;
pub mod intervals;
mod kernel;
pub mod latencies;
mod library;
mod maker;
mod memory;
pub mod names;
mod observed;
mod origin;
mod process;
mod profile;
pub mod residency;
mod samples;
mod shift;
mod sites;
mod snapshots;
pub mod steps;
pub mod timeline;
mod work;

pub use code::*;
pub use counters::*;
pub use cut::{Cut, Stretch};
pub use durations::Durations;
pub use early::EarlyStarts;
pub use floors::Floors;
pub use gpuprof_record::options::JitInfo;
pub use gpuprof_record::{CallKind, CubinCrc, Direction, Note, Operation, ThreadId, ThreadState};
pub use gpuprof_terms::{Blind, Category, GpuMetric, IdleCause, Share, Source, SourceState};
pub use host::*;
pub use idle::*;
pub use ids::*;
pub use imported::{Imported, open_frames};
pub use kernel::*;
pub use library::Library;
pub use maker::Maker;
pub use memory::*;
pub use observed::{Observed, Unseen};
pub use origin::Origin;
pub use process::*;
pub use profile::*;
pub use samples::*;
pub use shift::Shift;
pub use sites::{call_site, call_sites};
pub use snapshots::Snapshots;
pub use work::*;
