//! One kernel.

use gpuprof_terms::{Category, Share};
use serde::Serialize;

use crate::assembly::Assembly;
use crate::callers::Caller;
use crate::character::Character;
use crate::counters::Counters;
use crate::findings::Finding;
use crate::hot_lines::BlamedLine;
use crate::lines::{Line, LineKind, Offset, OwnFile, PtxLine, Stalls};
use crate::ranks::{RankSpread, RankWork};
use crate::shared::Text;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Kernel {
    /// Equal in every report of the same symbol and build.
    pub id: String,
    /// Short, and distinct within the profile.
    pub name: String,
    /// Mangled.
    pub symbol: Text,
    pub demangled: String,
    /// The cubin's checksum, or one of the set where similar builds share the row.
    pub build: Option<String>,
    /// Built without the optimizer.
    pub debug_info: bool,
    /// That is gpuprof's doing.
    pub debug_forced: bool,
    /// A collective, a send or a receive: of NCCL, NVSHMEM or an engine, or named by --communication.
    pub communication: bool,
    /// Told from its name.
    pub category: Category,
    pub launches: u64,
    /// Counted in launches, and in no time.
    pub untimed_launches: u64,
    pub gpu_time_ns: Option<u64>,
    /// Of summary.kernel_time_ns.
    pub share: Option<f64>,
    /// The share of all the kernels that are listed after it.
    pub share_after: f64,
    pub mean_ns: Option<f64>,
    pub min_ns: Option<u64>,
    pub max_ns: Option<u64>,
    pub deviation_ns: Option<f64>,
    /// This and the next four are of the launch configuration with the most time.
    pub grid: Option<[u32; 3]>,
    pub block: Option<[u32; 3]>,
    pub registers: Option<u32>,
    pub shared_bytes: Option<u32>,
    pub local_bytes_per_thread: Option<u32>,
    pub grid_varies: bool,
    pub block_varies: bool,
    pub registers_vary: bool,
    pub configs: Vec<Config>,
    /// The raw count.
    pub samples: Option<u64>,
    /// Too few to trust the shares.
    pub few_samples: Option<bool>,
    pub samples_without_line: Option<u64>,
    pub share_without_line: Option<f64>,
    /// What its shares rest on, in words.
    pub basis: Option<String>,
    /// Set where it has no samples or too few, with the cure.
    pub caveat: Option<String>,
    /// From the counter samples in which it ran alone.
    pub gpu_counters: Option<Counters>,
    /// What kind of kernel it is.
    pub character: Option<Character>,
    pub stalls: Stalls,
    pub stall_shares: Vec<StallShare>,
    pub line_kind: LineKind,
    /// Whether its lines have caused_samples.
    pub causes_known: bool,
    /// The lines to change, by their blame.
    pub hot_lines: Vec<BlamedLine>,
    /// A row for each innermost place and inline chain.
    pub lines: Vec<Line>,
    /// The same samples by the kernel's own lines, with all that is inlined into each.
    pub own_files: Vec<OwnFile>,
    pub ptx_lines: Vec<PtxLine>,
    /// Sampled instructions that have no line, by offset.
    pub offsets: Vec<Offset>,
    /// About this kernel alone, however small its part of the run.
    pub findings: Vec<Finding>,
    /// Why its samples give no finding, whatever they are.
    pub not_judged: Option<&'static str>,
    pub callers: Vec<Caller>,
    /// The ranks that launched it, rising.
    pub ranks: Vec<RankWork>,
    pub rank_spread: Option<RankSpread>,
    pub slowest_rank: Option<u32>,
    /// If it was asked for: the machine code, or why there is none.
    #[serde(skip)]
    pub assembly: Option<Result<Assembly, String>>,
}

/// The launches with one configuration.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Config {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub registers: u32,
    /// Static plus dynamic, per block.
    pub shared_bytes: u32,
    pub local_bytes_per_thread: u32,
    pub in_graph: bool,
    pub launches: u64,
    pub gpu_time_ns: Option<u64>,
    pub mean_ns: Option<f64>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StallShare {
    pub reason: String,
    /// The reason in plain words.
    pub label: String,
    pub samples: u64,
    pub share: Share,
}
