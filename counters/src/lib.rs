//! The host's performance counters: what an event's name means on this CPU, counting it, and why that can fail.
//!
//! Text is parsed (`syntax`), resolved against a [`Machine`] into [`Group`]s of [`Event`]s, opened as
//! [`Counters`] and read as [`Count`]s. Only `open` makes system calls on counters; the rest works on
//! files under a root folder and on plain numbers.

mod catalog;
mod count;
mod cpu;
mod error;
mod event;
mod generic;
mod machine;
mod modes;
mod names;
mod open;
mod pmu;
mod presets;
mod ratio;
mod refusal;
mod resolve;
mod sampling;
mod syntax;
mod unit;

pub use catalog::{Entry, EntryKind, catalog};
pub use count::{Count, Coverage, Measured, Reading, TermReadings};
pub use cpu::Core;
pub use error::EventError;
pub use event::{Code, Event, Group, Term};
pub use machine::Machine;
pub use modes::{Modes, Modifiers};
pub use open::{Counters, try_open};
pub use ratio::{Ratio, ratios};
pub use refusal::Refusal;
pub use resolve::resolve;
pub use sampling::{Pace, SamplingEvent, sampling_event};
pub use unit::Unit;
