//! `libgpuprof.so`: wires CUPTI's callbacks to the crates that do the work, and hands over.
//!
//! It links no NVIDIA library, lets no panic cross a C boundary, and keeps
//! [the rules for the program's threads](gpuprof_process). Only [`entry`] and [`hooks`], which C
//! calls with no context of ours, look the [`process`] up; everything else is handed what it needs.

mod cuda;
mod ending;
mod entry;
mod hooks;
mod host;
mod poller;
mod process;
mod recorder;
mod session;
mod unseen;
mod window;
