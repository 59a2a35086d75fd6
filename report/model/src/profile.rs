//! All processes of a run, merged.

use std::collections::BTreeMap;
use std::ops::Index;
use std::path::PathBuf;

use gpuprof_record::Note;
use gpuprof_terms::Source;

use crate::communication::{Communication, RankTime};
use crate::counters::{CounterSeries, CounterTotals};
use crate::cut::Cut;
use crate::host::{Frame, HostTotal, Range, Stack};
use crate::idle::{Gpu, IdleRow};
use crate::ids::{FrameId, GpuId, KernelId, ProcessId, RangeId, ShapeId, SiteId, StackId, Text};
use crate::kernel::Kernel;
use crate::process::Process;
use crate::samples::Sampling;
use crate::steps::Steps;
use crate::work::{Shape, Site, WorkTotal};

#[derive(Debug, Default)]
pub struct Profile {
    pub folders: Vec<PathBuf>,
    /// By rank, host and start. Bystanders such as `mpirun` are left out.
    pub processes: Vec<Process>,
    /// The GPUs that did work.
    pub gpus: Vec<Gpu>,
    /// Longest GPU time first.
    pub kernels: Vec<Kernel>,
    pub shapes: Vec<Shape>,
    pub sites: Vec<Site>,
    /// A parent comes before its children.
    pub ranges: Vec<Range>,
    pub stacks: Vec<Stack>,
    pub frames: Vec<Frame>,
    /// The files of the frames that are call sites, by path.
    pub host_sources: BTreeMap<Text, Source>,
    /// All GPU work, whether on the timeline or not.
    pub work: Vec<WorkTotal>,
    pub host: Vec<HostTotal>,
    /// Longest first. The rows add up to the GPUs' idle time.
    pub idle: Vec<IdleRow>,
    pub steps: Steps,
    /// `None` without communication kernels or copies between GPUs on the timeline.
    pub communication: Option<Communication>,
    /// Of the ranks that launched kernels, rising. Empty for a run with no communication and no MPI.
    pub rank_times: Vec<RankTime>,
    pub sampling: Sampling,
    /// One for each GPU that `--gpu-counters` sampled.
    pub counters: Vec<CounterSeries>,
    /// Everything missing, lost or distorted, with its cure.
    pub notes: Vec<Note>,
    /// The wall-clock time of the axis's zero.
    pub start_unix_ns: u64,
    /// The recorded time: capture windows, or the run, or the selected range.
    pub wall_ns: u64,
    pub clock_error: ClockError,
    pub selection: Selection,
}

/// The part of a profile that was loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    pub rank: Option<u32>,
    /// The name of an NVTX range.
    pub range: Option<String>,
    /// The number of a window of `gpuprof capture`.
    pub window: Option<u32>,
    pub cut: Cut,
}

impl Selection {
    /// Whether some of the chosen processes' work is left out.
    pub fn is_partial(&self) -> bool {
        self.range.is_some() || !self.cut.is_whole()
    }
}

/// How far times on different hosts may be off from each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClockError {
    #[default]
    OneClock,
    AtMostNs(u64),
    /// Some host's wall clock is not synchronized.
    Unknown,
}

macro_rules! tables {
    ($($id:ident => $table:ident: $item:ty;)*) => {$(
        impl $id {
            /// Every item of the table, with its id.
            pub fn all(profile: &Profile) -> impl Iterator<Item = (Self, &$item)> {
                profile.$table.iter().enumerate().map(|(index, item)| (Self::at(index), item))
            }
        }

        impl Index<$id> for Profile {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }
    )*};
}

tables! {
    ProcessId => processes: Process;
    GpuId => gpus: Gpu;
    KernelId => kernels: Kernel;
    ShapeId => shapes: Shape;
    SiteId => sites: Site;
    RangeId => ranges: Range;
    StackId => stacks: Stack;
    FrameId => frames: Frame;
}

impl Profile {
    /// Whether it was made from `torch.profiler` traces.
    pub fn is_imported(&self) -> bool {
        self.processes.iter().any(|own| own.imported.is_some())
    }

    /// Whether a range is selected whose spans are known only up to `--max-size`.
    pub fn is_capped_range(&self) -> bool {
        self.selection.range.is_some() && self.processes.iter().any(|own| own.capped_ns.is_some())
    }

    /// Outermost first; empty for no stack.
    pub fn frames_of(&self, stack: Option<StackId>) -> impl DoubleEndedIterator<Item = &Frame> {
        let frames = stack.map_or(&[][..], |stack| &self[stack].frames);
        frames.iter().map(|&frame| &self[frame])
    }

    /// A range and those that enclose it, innermost first.
    pub fn enclosing(&self, range: Option<RangeId>) -> impl Iterator<Item = RangeId> {
        std::iter::successors(range, |&range| self[range].parent)
    }

    /// The sum over all launches, which is more than the GPU's busy time where kernels overlap.
    pub fn kernel_time_ns(&self) -> u64 {
        gpuprof_terms::sum::total(self.kernels.iter().map(|kernel| kernel.launches.total_ns))
    }

    pub fn has_note(&self, code: &str) -> bool {
        self.notes.iter().any(|note| note.code == code)
    }

    /// Over all the time for which the GPU was sampled, busy or not.
    pub fn counter_totals(&self, gpu: GpuId) -> CounterTotals {
        self.counters
            .iter()
            .filter(|series| series.gpu == gpu)
            .flat_map(|series| &series.samples)
            .collect()
    }
}

/// The cure for too few samples.
pub fn more_samples(profile: &Profile) -> String {
    let is_gap = |code: &str| {
        code.starts_with("sampler_") || ["second_context", "exact_skips_graphs"].contains(&code)
    };
    if profile.notes.iter().any(|note| is_gap(&note.code)) {
        return "The sampler missed part of the run, and another note says why.".into();
    }
    match profile.sampling.periods.last() {
        Some(&period) if period > 5 => format!(
            "For more samples, run longer or record with --period {}.",
            period.saturating_sub(3).max(5)
        ),
        Some(_) => "For more samples, run longer.".into(),
        None => "For more samples, run longer or record with a lower --period, such as 8.".into(),
    }
}
