//! The one model behind every view and export: all processes merged, everything interned.
//!
//! A [`Profile`] is indexed by its ids: `profile[kernel_id]`, `profile[stack_id]`. Times are
//! nanoseconds on one axis that starts with the earliest process. The model holds totals; single
//! launches and samples are streamed by [`crate::timeline`].

mod counters;
mod durations;
mod host;
mod idle;
mod kernel;
mod maker;
mod process;
mod samples;
mod work;

use std::ops::Index;
use std::path::PathBuf;
use std::sync::Arc;

pub use counters::*;
pub use durations::Durations;
pub use gpuprof_record::options::JitInfo;
pub use gpuprof_record::{CallKind, CubinCrc, Direction, Note, ThreadId, ThreadState};
pub use host::*;
pub use idle::*;
pub use kernel::*;
pub use maker::Maker;
pub use process::*;
pub use samples::*;
pub use work::*;

/// Text from the profile. It is not trusted: views pass it through [`crate::view::format::plain`] or an escaper.
pub type Text = Arc<str>;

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
    /// All GPU work, whether on the timeline or not.
    pub work: Vec<WorkTotal>,
    pub host: Vec<HostTotal>,
    /// Longest first. The rows add up to the GPUs' idle time.
    pub idle: Vec<IdleRow>,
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

macro_rules! ids {
    ($($id:ident => $table:ident: $item:ty;)*) => {$(
        #[doc = concat!("A position in [`Profile::", stringify!($table), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub u32);

        impl $id {
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }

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

ids! {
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
        crate::sum::total(self.kernels.iter().map(|kernel| kernel.launches.total_ns))
    }

    pub fn has_note(&self, code: &str) -> bool {
        self.notes.iter().any(|note| note.code == code)
    }
}
