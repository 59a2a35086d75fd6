//! The part of `gpuprof report --format json` that the tests read.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
pub struct Report {
    pub processes: Vec<Process>,
    pub notes: Vec<Note>,
    pub kernels: Vec<Kernel>,
    pub idle: Option<Vec<Idle>>,
    #[serde(default)]
    pub gpus: Vec<Gpu>,
    #[serde(default)]
    pub transfers: Vec<Transfer>,
    #[serde(default)]
    pub ranges: Vec<Range>,
    #[serde(default)]
    pub operators: Vec<Operator>,
    pub memory: Option<Memory>,
}

#[derive(Debug, Deserialize)]
pub struct Memory {
    pub sites: Vec<MemorySite>,
    pub pinned_host: PinnedMemory,
    pub failures: Vec<FailedAllocation>,
}

#[derive(Debug, Deserialize)]
pub struct PinnedMemory {
    pub sites: Vec<MemorySite>,
}

#[derive(Debug, Deserialize)]
pub struct MemorySite {
    pub stack: Vec<Place>,
    pub kind: String,
    pub live_bytes: u64,
}

#[derive(Debug, Deserialize)]
pub struct FailedAllocation {
    pub stack: Vec<Place>,
    pub bytes: u64,
}

#[derive(Debug, Deserialize)]
pub struct Gpu {
    pub uuid: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Transfer {
    pub kind: String,
    pub bytes: u64,
}

#[derive(Debug, Deserialize)]
pub struct Range {
    pub name: String,
    pub host_p50_ns: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub struct Operator {
    pub name: String,
    pub flops: Option<u64>,
    pub backward_ns: Option<u64>,
    pub speed: Option<serde::de::IgnoredAny>,
}

#[derive(Debug, Deserialize)]
pub struct Process {
    pub complete: bool,
}

#[derive(Debug, Deserialize)]
pub struct Note {
    pub code: String,
    pub message: String,
}

#[derive(Debug, Deserialize)]
pub struct Kernel {
    pub symbol: String,
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
    pub samples: Option<u64>,
    pub stalls: Option<BTreeMap<String, u64>>,
    pub line_kind: Option<String>,
    pub lines: Option<Vec<Line>>,
    pub callers: Option<Vec<Caller>>,
    pub ranks: Option<Vec<Rank>>,
    pub gpu_counters: Option<Counters>,
}

#[derive(Debug, Deserialize)]
pub struct Counters {
    pub dram_read_bytes_per_s: Option<f64>,
    pub dram_write_bytes_per_s: Option<f64>,
}

#[derive(Debug, Deserialize)]
pub struct Line {
    pub line: u32,
    pub text: Option<String>,
    pub inlined_at: Vec<Place>,
    pub samples: u64,
    pub caused_samples: Option<u64>,
    pub stalls: BTreeMap<String, u64>,
}

#[derive(Debug, Deserialize)]
pub struct Place {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Debug, Deserialize)]
pub struct Caller {
    pub stack: Vec<Place>,
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub struct Rank {
    pub rank: Option<u32>,
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub struct Idle {
    pub stack: Vec<Place>,
    pub idle_ns: u64,
}

impl Report {
    pub fn has_note(&self, code: &str) -> bool {
        self.notes.iter().any(|note| note.code == code)
    }

    pub fn kernel(&self, symbol: &str) -> Result<&Kernel> {
        self.kernels
            .iter()
            .find(|kernel| kernel.symbol == symbol)
            .with_context(|| format!("the kernel {symbol} is missing"))
    }
}

impl Kernel {
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().flatten()
    }

    pub fn callers(&self) -> impl Iterator<Item = &Caller> {
        self.callers.iter().flatten()
    }
}

pub fn passes_through(stack: &[Place], function: &str) -> bool {
    stack.iter().any(|place| {
        place
            .function
            .as_ref()
            .is_some_and(|name| name.contains(function))
    })
}
