//! Samples of a program's threads.

mod blocked;
mod buffers;
mod event;
mod glance;
mod interrupted;
mod ring;
mod rounds;
mod stacks;
mod task;
mod tasks;
mod thread;

pub use glance::{Glance, glance};
pub use rounds::Sampler;
pub use thread::SamplerThread;
