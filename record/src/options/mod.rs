//! The recording options. Each is a flag of `gpuprof record` and a variable `GPUPROF_<OPTION>`,
//! both made from its one row in [`TABLE`].

mod settings;
mod table;
mod values;
mod variables;

pub use settings::Options;
pub use table::{OptionSpec, TABLE};
pub use values::{
    Capture, JitInfo, RankSet, duration, parse_kernel_rules, parse_source_map, positive_duration,
};
