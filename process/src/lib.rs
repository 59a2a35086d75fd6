//! The only door to what gpuprof shares with a program: its threads, signals, environment and
//! loader.
//!
//! # Rules for the program's threads
//!
//! On a thread of the program's, our code uses at most 4 KB of its stack, reaches no cancellation
//! point, takes no loader lock and never waits without a bound. Our own threads never keep the
//! process alive. NVIDIA's code, and loading CUPTI inside `cuInit`, are exempt.
//!
//! Two tokens carry these rules. An entry point gets a [`Guest`], and stays on the program's stack
//! with small frames. Whatever allocates, locks, waits or does I/O asks for an [`Aside`], which
//! exists only on a stack of ours, with cancellation and signals off.

mod aside;
pub mod census;
pub mod clock;
pub mod environment;
pub mod guest;
mod heap;
pub mod loader;
mod lock;
mod pthread;
mod sanitizers;
mod signal_mask;
pub mod signals;
pub mod threads;
pub mod worker;

pub use aside::Aside;
pub use guest::Guest;
pub use heap::Heap;
pub use lock::Lock;
pub use sanitizers::find_sanitizer;
