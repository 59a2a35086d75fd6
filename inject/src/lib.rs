//! `libgpuprof.so`: captures what a program does and hands it over, nothing else.
//!
//! It links no NVIDIA library, installs no signal handler and lets no panic cross a C boundary.

pub mod clock;
pub mod guard;
pub mod host;
pub mod outbox;
pub mod process;
pub mod threads;
