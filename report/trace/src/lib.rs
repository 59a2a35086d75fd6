//! Turns a `torch.profiler` trace into a process file, in memory, so that all that follows treats it
//! as a recording.
//!
//! A trace lists its events in no useful order. So `read` streams the JSON once and keeps 24 bytes of
//! each event, and `write` sorts those, nests them and joins GPU work to its calls.
#![forbid(unsafe_code)]

mod error;
mod json;
pub mod limits;
mod naming;
mod notes;
mod read;
mod table;
mod write;

use std::io::Read;

pub use error::Error;
pub use notes::{Contents, notes};
pub use write::Imported;

/// `input` is JSON, which may be packed by gzip or zstd, of `bytes` if that is known. `rank` serves where the trace names none.
pub fn import(input: impl Read, bytes: Option<u64>, rank: Option<u32>) -> Result<Imported, Error> {
    let (mut header, events) = read::read(json::Stream::open(input, bytes)?)?;
    if header.world_size.is_none() {
        header.rank = header.rank.or(rank);
    }
    write::write(header, events)
}
