//! Kernels, their instructions and their lines.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use gpuprof_record::blob::{self, BlobId};
use gpuprof_record::{CubinCrc, Operation};
use gpuprof_terms::Source;

use crate::code::Code;
use crate::counters::CounterTotals;
use crate::durations::Durations;
use crate::ids::{SiteId, Text};
use crate::samples::{FEW_SAMPLES, Samples, Stalls};
pub use gpuprof_cubin::{InstructionKind, LineKind};

/// One build of one symbol.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Names the row, equally in every report of the same symbol and build.
    pub id: String,
    /// Short, and distinct within the profile.
    pub name: String,
    pub demangled: String,
    /// Mangled.
    pub symbol: Text,
    /// `None` for launches whose build is not known.
    pub build: Option<CubinCrc>,
    pub cubin: Option<SavedCubin>,
    /// Where the row stands for several builds that share samples. `build` then names the set, and
    /// `cubin` is the first one's, if they differ only in constants.
    pub similar_builds: Vec<SimilarBuild>,
    /// Built with debug info, and so without the optimizer.
    pub debug_info: bool,
    /// That is gpuprof's doing.
    pub debug_forced: bool,
    /// What it does with other ranks, by its name. `None` for one that computes.
    pub communication: Option<Operation>,
    pub launches: Durations,
    /// Longest GPU time first. Empty when it was sampled but no launch was recorded.
    pub configs: Vec<(LaunchConfig, Durations)>,
    /// Whether a sampler ran in a process that ran it. If not, its samples are unknown rather than zero.
    pub sampled: bool,
    /// Over the counter samples in which it had the GPU alone, per second of its own time.
    pub counters: Option<CounterTotals>,
    pub stalls: Stalls,
    /// The sampled instructions, by offset from the function's start.
    pub instructions: BTreeMap<u64, Instruction>,
    pub line_kind: LineKind,
    /// One for each innermost place and inline chain, most samples first.
    pub lines: Vec<Line>,
    /// Samples by PTX line, also where `lines` are source lines. No causes are worked out here.
    pub ptx_lines: Vec<Line>,
    /// Samples at instructions that have no line.
    pub unplaced: Samples,
    /// Whether `caused` and `waits` of the lines were worked out.
    pub causes_known: bool,
    /// `None` without samples, or without a cubin that can be decoded.
    pub code: Option<Code>,
    /// The files that `lines` name.
    pub sources: BTreeMap<Text, Arc<Source>>,
}

impl Kernel {
    pub fn samples(&self) -> Samples {
        self.stalls.total()
    }

    pub fn has_few_samples(&self) -> bool {
        self.samples().effective_count().round() < FEW_SAMPLES as f64
    }

    /// The launch configuration with the most GPU time.
    pub fn config(&self) -> Option<&LaunchConfig> {
        self.configs.first().map(|(config, _)| config)
    }

    /// Whether some part of the configuration differs between launches.
    pub fn varies<T: PartialEq>(&self, part: impl Fn(&LaunchConfig) -> T) -> bool {
        self.configs
            .windows(2)
            .any(|pair| part(&pair[0].0) != part(&pair[1].0))
    }

    pub fn text_at(&self, place: &Place) -> Option<&str> {
        self.sources.get(&place.file)?.line(place.line)
    }

    /// A collective, whose time is mostly waiting for other ranks.
    pub fn is_communication(&self) -> bool {
        self.communication.is_some()
    }
}

#[derive(Clone, Debug)]
pub struct SimilarBuild {
    pub crc: CubinCrc,
    pub cubin: Option<SavedCubin>,
}

/// Where a cubin is kept in a profile folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedCubin {
    pub folder: PathBuf,
    pub blob: BlobId,
}

impl SavedCubin {
    pub fn read(&self) -> std::io::Result<Vec<u8>> {
        blob::load(&self.folder, self.blob)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub registers: u32,
    /// Static plus dynamic, per block.
    pub shared_bytes: u32,
    pub local_bytes_per_thread: u32,
    pub in_graph: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    pub stalls: Stalls,
    /// Under `--exact`: its samples by the site of the launch.
    pub by_site: BTreeMap<SiteId, Samples>,
    /// A position in [`Kernel::lines`].
    pub line: Option<usize>,
    pub kind: Option<InstructionKind>,
    /// The offset of the instruction that it waited for most, if for over a quarter of its samples.
    pub waits_for: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// As the cubin names it.
    pub file: Text,
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    pub place: Place,
    /// The calls that it is inlined into, outward.
    pub inlined_at: Vec<Place>,
    /// How many places lie inside [`Self::own_place`] and [`Self::outermost`].
    pub own_depth: usize,
    pub outermost_depth: usize,
    /// The samples that fell here.
    pub stalls: Stalls,
    /// The samples that this line is to blame for, wherever they fell. Over a kernel's lines they add
    /// up to the same count as `stalls`.
    pub caused: Stalls,
    /// The part of `caused` that was shared out by a model, and not traced to one line.
    pub estimated: Samples,
    /// The positions of lines that hold the same pipe, and cannot be told from this one.
    pub rivals: Vec<usize>,
    /// Its samples at the pipe that it queued for most, where one line fills over half of that pipe.
    pub behind: Option<Wait>,
    /// What the samples here waited for, heaviest first.
    pub waits: Vec<Wait>,
    /// Waiting samples for which no cause was found. They stay in this line's `caused`.
    pub cause_not_found: Samples,
    /// The PTX line of its hottest instruction.
    pub ptx: Option<Place>,
}

impl Line {
    pub fn samples(&self) -> Samples {
        self.stalls.total()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wait {
    /// The cause's position in [`Kernel::lines`], which may be that of the waiting line.
    pub line: usize,
    pub kind: InstructionKind,
    pub samples: Samples,
}
