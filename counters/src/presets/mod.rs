//! The two data tables in this folder: presets, and the vendors' events that they are sums of.

mod native;
mod preset;
mod table;

pub(crate) use native::Native;
pub use preset::Mapping;
pub(crate) use preset::Preset;
pub use table::preset_table;
