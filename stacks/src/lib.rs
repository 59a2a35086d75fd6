//! Host stacks: perf samples, unwinding and Python frames, over a reader of a program's memory.
//!
//! The same code serves inside the program and in the launcher. It learns what is loaded from the
//! kernel and never from the loader, whose lock a thread of the program's may hold.

mod compose;
mod definitions;
mod launch;
mod memory;
mod program;
mod python;
mod sampler;
mod target;
mod threads;
mod unwind;

pub use launch::ThreadStacks;
pub use program::Program;
pub use sampler::{Glance, Sampler, SamplerThread, glance};
pub use unwind::MapsFile;
