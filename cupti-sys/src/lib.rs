//! The only door to NVIDIA's libraries. Nothing is linked: [`Cupti::find`] and [`Driver`] load
//! them at run time, so one binary serves CUPTI 12 and 13 and still starts where there is no GPU.

mod activity;
mod counters;
mod cupti;
mod driver;
mod driver_advice;
mod error;
mod find;
pub mod raw;
mod sample_buffer;
mod sampler;
mod table;
mod version;

pub use activity::{
    Activities, Activity, Device, Kernel, Memcpy, Memset, Placement, UnifiedMemory,
};
pub use counters::{CounterPlan, CounterSample, CounterSampler, Drained};
pub use cupti::Cupti;
pub use driver::{Driver, DriverError, DriverEvent, DriverVersion, ModuleSource};
pub use error::{Error, Result};
pub use find::{Found, NotFound, Origin, PREFIX_VARIABLE, Refusal, Refused, Search, Source};
pub use raw::{
    ActivityKind, CallbackSite, CollectionMode, Context, Domain, JitOption, MemcpyKind, MemoryKind,
    ResourceId, StateId, Status,
};
pub use sample_buffer::{Batch, Pc};
pub use sampler::{EnableError, EnableFailure, PcSampler, SamplerConfig, StallReason};
pub use version::Version;
