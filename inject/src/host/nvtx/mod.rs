//! NVTX ranges, recorded by being NVTX's injection library. It starts no thread and opens no file.

mod entry;
mod ranges;
mod text;
mod thread;

pub use ranges::{OpenRange, Ranges};
pub use thread::ThreadRanges;
