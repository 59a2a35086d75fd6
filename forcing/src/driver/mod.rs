//! Forces line and debug info onto code that the driver compiles.
//!
//! The driver reads a call's arguments from the callback's parameter block, so writing there
//! changes the call, however the program found the function. The driver's cache is keyed by the
//! options, so what is forced here never reaches a run without gpuprof.

mod bare_ptx;
mod call;
mod choice;
mod fat_binary;
mod forcing;
mod image;
mod option_list;
mod options;
mod retry;
mod substitute;

pub use forcing::{Forcing, Pending};
