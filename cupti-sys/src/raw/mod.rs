//! NVIDIA's structs and constants as they lie in memory, on 64-bit Linux.

mod activity;
mod callback;
mod counters;
mod declare;
mod driver;
mod memory;
mod sampling;
mod status;

pub use activity::*;
pub use callback::*;
pub use counters::*;
pub use declare::{Constant, Extent, FieldLayout, StructLayout};
pub use driver::*;
pub use memory::*;
pub use sampling::*;
pub use status::*;

/// Every struct declared here.
pub fn structs() -> impl Iterator<Item = &'static StructLayout> {
    [
        activity::STRUCTS,
        callback::STRUCTS,
        counters::STRUCTS,
        driver::STRUCTS,
        memory::STRUCTS,
        sampling::STRUCTS,
    ]
    .into_iter()
    .flatten()
}

/// Every constant and enum value declared here.
pub fn constants() -> impl Iterator<Item = &'static Constant> {
    [
        activity::ENUM_VALUES,
        activity::CONSTANTS,
        callback::ENUM_VALUES,
        counters::ENUM_VALUES,
        counters::CONSTANTS,
        driver::ENUM_VALUES,
        memory::ENUM_VALUES,
        sampling::ENUM_VALUES,
        sampling::CONSTANTS,
        status::ENUM_VALUES,
        status::CONSTANTS,
    ]
    .into_iter()
    .flatten()
}
