//! A recorded process.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gpuprof_record as record;
use gpuprof_record::ThreadId;
use rustc_hash::FxHashMap;

use crate::cut::Stretch;
use crate::early::EarlyStarts;
use crate::ids::{RangeId, ShapeId, SiteId, StackId};
use crate::imported::{Imported, open_frames};
use crate::intervals::Intervals;
use crate::memory::{MemorySpace, ProcessMemory};
use crate::observed::Observed;
use crate::shift::Shift;
use crate::snapshots::Snapshots;

#[derive(Clone, Debug, Default)]
pub struct Process {
    /// Host, pid, command, rank and options as recorded. Its times are on the process's own clock.
    pub info: record::Process,
    pub file: PathBuf,
    /// Its records, if `file` is a `torch.profiler` trace.
    pub imported: Option<Imported>,
    /// It flushed everything at its end, and its file is whole.
    pub complete: bool,
    /// It has not ended, so its file is still growing.
    pub running: bool,
    pub start_ns: u64,
    /// The time of its last record.
    pub end_ns: u64,
    /// Its capture windows, or its whole life, or the selected range.
    pub recorded: Intervals,
    /// When its calls, ranges and samples are on the timeline. A GPU has its own.
    pub observed: Observed,
    pub early: EarlyStarts,
    /// When `--max-size` ended its timeline.
    pub capped_ns: Option<u64>,
    pub thread_names: BTreeMap<ThreadId, String>,
    pub host_sampler: Option<record::HostSampler>,
    /// The events from one sample to the next, where that sampler counts events.
    pub host_sample_period: Option<u64>,
    /// `None` where allocations were not followed.
    pub memory: Option<ProcessMemory>,
    /// Kernels that were launched but are not in the profile.
    pub lost_launches: u64,
    pub snapshots: Snapshots,
    pub key: FileKey,
}

impl Process {
    /// Its process file.
    pub fn open(&self) -> std::io::Result<Box<dyn std::io::Read + '_>> {
        open_frames(&self.file, self.imported.as_ref())
    }

    pub fn memory_spaces(&self) -> &[MemorySpace] {
        self.memory.as_ref().map_or(&[], |memory| &memory.spaces)
    }

    /// `rank 3`, or else `pid 41`.
    pub fn label(&self) -> String {
        match self.info.rank {
            Some(rank) => format!("rank {rank}"),
            None => format!("pid {}", self.info.pid),
        }
    }
}

/// What it takes to read the process's file again in the model's terms.
#[derive(Clone, Debug, Default)]
pub struct FileKey {
    /// A file that has grown since is read only this far.
    pub bytes: u64,
    pub shift: Shift,
    /// The host time in the selected range, on the process's own clock.
    pub in_range: Intervals,
    pub cut: Option<Stretch>,
    pub shapes: FxHashMap<record::ShapeId, ShapeId>,
    pub sites: FxHashMap<record::SiteId, SiteId>,
    pub stacks: FxHashMap<record::StackId, StackId>,
    pub ranges: FxHashMap<record::RangeId, RangeId>,
    pub lent: Lent,
}

/// The calls that were made while a range of another thread waited for them.
#[derive(Clone, Debug, Default)]
pub struct Lent {
    /// That range, by correlation id.
    pub calls: FxHashMap<u32, record::RangeId>,
    /// The copy of a site within such a range.
    pub sites: FxHashMap<(record::SiteId, record::RangeId), record::SiteId>,
}

impl FileKey {
    pub fn site(&self, site: record::SiteId, correlation: u32) -> Option<SiteId> {
        let lender = self.lent.calls.get(&correlation);
        let lent = lender.and_then(|&range| self.lent.sites.get(&(site, range)));
        self.sites.get(lent.unwrap_or(&site)).copied()
    }
}
