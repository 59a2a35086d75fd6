//! Runs the GPUs' PC and counter samplers without harming the program.
//!
//! [`Samplers`] is told of the program's calls. It decides nothing itself: `gpuprof-sampler-rules`
//! does, and this crate gives those rules their turns and carries their actions out.

mod counter_clock;
mod counters;
mod gpu;
mod gpu_lock;
mod hardware;
mod kernels;
mod presence;
mod rounds;
mod running;
mod samplers;
mod setup;
mod shared;
mod sink;
mod turn;

pub use gpuprof_sampler_rules::{Ending, Needs, Stream, Upcoming, Window};
pub use presence::{Call, Caller};
pub use samplers::Samplers;
pub use setup::{Host, Setup};
