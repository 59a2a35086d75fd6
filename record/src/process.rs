//! The process that a file describes.

use bincode::{Decode, Encode};

use crate::options::JitInfo;

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Process {
    pub host: String,
    /// Processes with equal boot ids share one monotonic clock.
    pub boot_id: String,
    pub pid: u32,
    pub parent_pid: u32,
    /// Only the program's name under `--no-command-line`.
    pub command: Vec<String>,
    /// Where relative source paths are looked up. Empty under `--no-command-line`.
    pub working_dir: String,
    /// Equal in all processes of one run.
    pub job: String,
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    /// How many ranks `--ranks` asked for, where it was given.
    pub selected_ranks: Option<u32>,
    /// When the library was loaded, or the process forked.
    pub start_ns: u64,
    pub clock: Clock,
    pub gpuprof_version: String,
    pub jit_info: JitInfo,
    /// Only the time inside [`crate::Record::Window`]s was recorded.
    pub windowed: bool,
    /// False under `--no-source`: no source text is to be saved for this process.
    pub save_source: bool,
    /// The `--source-map` rules given when recording, as `(from, to)`.
    pub source_map: Vec<(String, String)>,
}

/// One moment on both clocks, which puts hosts on one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Clock {
    pub monotonic_ns: u64,
    pub unix_ns: u64,
    /// The kernel's bound on the wall clock's error; `None` when nothing synchronizes it.
    pub max_error_ns: Option<u64>,
}
