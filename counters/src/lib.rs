//! The host's performance counters: what an event's name means on this CPU, counting it, and why that can fail.
//!
//! Text is parsed (`syntax`), resolved against a [`Machine`] into [`Group`]s of [`Event`]s, fitted to the PMU
//! (`schedule`), opened as [`Counters`] and read as [`Count`]s. Only `open` makes system calls on counters; the rest
//! works on files under a root folder and on plain numbers.

mod cache;
mod catalog;
mod count;
mod counters;
mod cpu;
mod error;
mod event;
mod generic;
mod groups;
mod identity;
mod machine;
mod modes;
mod names;
mod number;
mod open;
mod parsed;
mod pmu;
mod presets;
mod ratio;
mod refusal;
mod resolve;
mod sampling;
mod schedule;
mod settings;
mod syntax;
mod tool;
mod tracepoints;
mod unit;

pub use catalog::{Entry, EntryKind, catalog};
pub use count::{Count, Coverage, Measured, Reading, TermReadings};
pub use counters::Counters;
pub use cpu::Core;
pub use error::EventError;
pub use event::{Code, Event, Group, Term};
pub use machine::Machine;
pub use modes::{Modes, Modifiers};
pub use presets::{Mapping, preset_table};
pub use ratio::{Ratio, ratios};
pub use refusal::Refusal;
pub use resolve::resolve;
pub use sampling::{Pace, SamplingEvent, sampling_event};
pub use schedule::try_open;
pub use tool::{Times, Tool};
pub use unit::Unit;
