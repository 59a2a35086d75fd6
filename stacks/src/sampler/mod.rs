//! Samples of a program's threads.

mod blocked;
mod buffers;
mod event;
mod ring;
mod rounds;
mod stacks;
mod task;
mod tasks;
mod thread;

pub use rounds::Sampler;
pub use thread::SamplerThread;
