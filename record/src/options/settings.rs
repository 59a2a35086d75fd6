//! The options, once they are read.

use std::path::PathBuf;
use std::time::Duration;

use super::values::{Capture, JitInfo, RankSet};
use crate::collective::KernelRule;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub output: Option<PathBuf>,
    pub jit_info: JitInfo,
    pub period: Option<u8>,
    pub sampler_defaults: bool,
    pub no_pc_sampling: bool,
    pub exact: bool,
    pub gpu_counters: bool,
    pub counter_interval: Option<Duration>,
    pub pytorch: bool,
    pub no_host: bool,
    pub event: Option<String>,
    pub host_frequency_hz: Option<u32>,
    pub stack_every: Option<u32>,
    pub delay: Option<Duration>,
    pub duration: Option<Duration>,
    pub capture: Capture,
    pub job: Option<String>,
    pub ranks: Option<RankSet>,
    pub communication: Vec<KernelRule>,
    pub max_size_bytes: Option<u64>,
    pub source_map: Vec<(String, String)>,
    pub no_source: bool,
    pub no_command_line: bool,
    pub cupti: Option<PathBuf>,
    pub yield_cupti: bool,
    pub hardware_timestamps: bool,
    pub no_migrations: bool,
    pub no_signal_handlers: bool,
}

impl Options {
    /// Whether only a part of the run is recorded.
    pub fn windowed(&self) -> bool {
        self.delay.is_some() || self.duration.is_some() || self.capture != Capture::All
    }

    /// Whether `--ranks` lets a process record.
    pub fn selects(&self, rank: Option<u32>) -> bool {
        self.ranks
            .as_ref()
            .zip(rank)
            .is_none_or(|(ranks, rank)| ranks.contains(rank))
    }
}
