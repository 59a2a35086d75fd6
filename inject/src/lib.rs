//! `libgpuprof.so`: captures what a program does and hands it over, nothing else.
//!
//! It links no NVIDIA library, installs no signal handler and lets no panic cross a C boundary.
//!
//! The program's threads only fill queues. The *poller* thread asks CUPTI for its data and keeps
//! the timers, and the *writer* thread turns the queues into frames.

pub mod clock;
mod compilers;
mod cuda;
mod ending;
mod events;
pub mod guard;
pub mod host;
mod interpose;
mod load;
pub mod outbox;
mod poller;
pub mod process;
mod session;
pub mod threads;
mod window;
mod writer;
