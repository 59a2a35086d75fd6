//! The process that a file describes.

use std::ffi::{OsStr, OsString};

use bincode::{Decode, Encode};

use crate::job::{self, Job};
use crate::options::{JitInfo, Options};

const MAX_ARGUMENTS: usize = 200;
const MAX_ARGUMENT_CHARS: usize = 4096;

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

impl Process {
    /// Describes a process on this host. The caller fills in the pids and times.
    pub fn describe(
        options: &Options,
        job: &Job,
        command: impl IntoIterator<Item = OsString>,
    ) -> Self {
        let private = options.no_command_line;
        let words = command
            .into_iter()
            .take(if private { 1 } else { MAX_ARGUMENTS });
        let text = |word: &OsStr| {
            word.to_string_lossy()
                .chars()
                .take(MAX_ARGUMENT_CHARS)
                .collect()
        };
        let working_dir = std::env::current_dir()
            .ok()
            .filter(|_| !private)
            .unwrap_or_default();
        Self {
            host: rustix::system::uname()
                .nodename()
                .to_string_lossy()
                .into_owned(),
            boot_id: job::boot_id(),
            command: words.map(|word| text(&word)).collect(),
            working_dir: text(working_dir.as_os_str()),
            job: job.id.clone(),
            rank: job.rank,
            world_size: job.world_size,
            selected_ranks: options
                .ranks
                .as_ref()
                .zip(job.world_size)
                .map(|(ranks, size)| ranks.count_below(size)),
            gpuprof_version: env!("CARGO_PKG_VERSION").into(),
            jit_info: options.jit_info,
            windowed: options.windowed(),
            save_source: !options.no_source,
            source_map: options.source_map.clone(),
            ..Self::default()
        }
    }

    /// Unique even where hosts share a name and pids repeat, or a process execs.
    pub fn file_name(&self) -> String {
        let host = job::file_name_part(&self.host);
        format!(
            "{host}-{}-{:x}.{}",
            self.pid,
            self.clock.unix_ns,
            crate::folder::PROCESS_EXTENSION
        )
    }
}

/// One moment on both clocks, which puts hosts on one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub struct Clock {
    pub monotonic_ns: u64,
    pub unix_ns: u64,
    /// The kernel's bound on the wall clock's error; `None` when nothing synchronizes it.
    pub max_error_ns: Option<u64>,
}
