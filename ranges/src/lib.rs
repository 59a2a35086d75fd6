//! NVTX ranges, recorded by being NVTX's injection library. It starts no thread and keeps no file open.
//!
//! A push or a pop of a range that its thread has had before stays on the program's stack, and makes no
//! allocation, wait or system call.

mod cache;
mod communicators;
mod entry;
mod extension;
mod nccl;
mod open;
mod outlet;
mod payload;
pub mod pytorch;
mod shared;
mod text;
mod thread;

pub use communicators::CommunicatorCount;
pub use entry::{Door, ExportTable, install};
pub use extension::{Module, install_extension};
pub use shared::Ranges;
pub use thread::ThreadRanges;
