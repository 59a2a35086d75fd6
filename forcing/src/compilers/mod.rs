//! Adds line info to what NVRTC, nvJitLink and JAX compile, and keeps the source that NVRTC is given.

mod caches;
mod context;
mod functions;
pub mod nvjitlink;
pub mod nvrtc;
mod options;
mod ptx;
pub mod pycuda;
mod texts;
pub mod xla;
mod xla_flags;

pub use caches::{Frameworks, divert as divert_caches};
pub use context::{Context, ContextSource};
pub use functions::Pools;
pub use options::{List, Text};
pub use texts::Texts;
