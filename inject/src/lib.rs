//! `libgpuprof.so`: captures what a program does and hands it over, nothing else.
//!
//! It links no NVIDIA library, installs no signal handler and lets no panic cross a C boundary.
//!
//! The program's threads only fill queues. The *poller* thread asks CUPTI for its data and keeps
//! the timers, and the *writer* thread turns the queues into frames.

mod cuda;
mod ending;
mod hooks;
mod host;
mod interpose;
mod load;
mod poller;
mod process;
mod session;
mod window;

pub use gpuprof_process::threads;
pub use gpuprof_record::outbox;
use gpuprof_writer::{self as writer, events};

pub mod clock {
    pub use gpuprof_process::clock::*;

    pub fn wait_until(limit: std::time::Duration, done: impl FnMut() -> bool) -> bool {
        gpuprof_process::guest::enter_aside(|aside| aside.wait_until(limit, done)) == Some(true)
    }
}

pub mod guard {
    #[inline]
    pub fn catch<T>(body: impl FnOnce() -> T) -> Option<T> {
        gpuprof_process::guest::enter(|_| body())
    }
}
