//! What one process file holds, summed, under the file's own ids and times.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use gpuprof_model::intervals::Intervals;
use gpuprof_model::{Durations, Samples, Sampling};
use gpuprof_record::{
    CallKind, CubinCrc, HostSampler, NameId, Note, Process, RangeId, Sampler, ShapeId, Site,
    SiteId, StackId, Tally, ThreadId, ThreadState, Work, file,
};
use gpuprof_terms::format::name_list;
use gpuprof_terms::sum::add;
use rustc_hash::FxHashMap;

use super::LoadError;
use super::tables::Tables;

#[derive(Default)]
pub struct Scan {
    pub path: PathBuf,
    pub info: Process,
    pub tally: Tally,
    pub bytes: u64,
    /// What ended the reading early.
    pub fault: Option<file::Error>,
    pub notes: Vec<Note>,
    /// No work or call follows its last `End`.
    pub ended: bool,
    pub last_ns: u64,
    pub cuda_started_ns: Option<u64>,
    pub capped_ns: Option<u64>,
    pub windows: Vec<(u64, bool)>,
    pub recorded: Intervals,
    pub in_range: Intervals,
    pub tables: Tables,
    pub sites: FxHashMap<SiteId, SiteTotal>,
    pub work: FxHashMap<(ShapeId, Option<SiteId>), WorkSlot>,
    pub host: FxHashMap<(ThreadId, ThreadState, StackId), Count>,
    pub range_spans: FxHashMap<RangeId, Count>,
    /// The time in the selected range, and in the GPU work launched from it.
    pub selected_host: Vec<Range<u64>>,
    pub selected_gpu: Vec<Range<u64>>,
    pub host_sampler: Option<HostSampler>,
    pub samplers: Vec<Sampler>,
    pub sampling: Sampling,
    pub counters: Vec<super::counters::Scanned>,
    pub pcs: FxHashMap<(CubinCrc, NameId), BTreeMap<PcKey, Samples>>,
    /// Uses of ids that were never defined.
    pub undefined: u64,
}

/// An offset, a stall reason, and under `--exact` a site.
pub type PcKey = (u64, NameId, Option<SiteId>);

#[derive(Clone, Copy, Default)]
pub struct Count {
    pub count: u64,
    pub ns: u64,
}

impl Count {
    pub fn add(&mut self, count: u64, ns: u64) {
        add(&mut self.count, count);
        add(&mut self.ns, ns);
    }
}

pub struct SiteTotal {
    pub site: Site,
    pub calls: Count,
    pub selected: bool,
    /// Positions in the trace.
    pub index: u32,
    pub thread: usize,
}

pub struct WorkSlot {
    pub shape: gpuprof_record::Shape,
    pub durations: Durations,
    pub selected: bool,
    pub lane: usize,
}

impl Scan {
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    pub fn is_complete(&self) -> bool {
        self.ended && self.fault.is_none() && self.tally.write_errno == 0
    }

    /// Whether it put work on a GPU, even if none of that reached the file.
    pub fn used_gpu(&self) -> bool {
        let launches =
            |total: &SiteTotal| matches!(total.site.kind, CallKind::Launch | CallKind::GraphLaunch);
        !self.work.is_empty()
            || !self.pcs.is_empty()
            || self.sites.values().any(launches)
            || self.lost_launches() > 0
    }

    /// Kernels, then everything else.
    pub fn recorded_work(&self) -> (u64, u64) {
        let mut counts = (0, 0);
        for slot in self.work.values() {
            let is_kernel = matches!(slot.shape.work, Work::Kernel(_));
            add(
                if is_kernel {
                    &mut counts.0
                } else {
                    &mut counts.1
                },
                slot.durations.count,
            );
        }
        counts
    }

    pub fn lost_launches(&self) -> u64 {
        self.tally
            .kernels
            .saturating_sub(self.recorded_work().0)
            .saturating_add(self.tally.launches_without_record)
    }
}

pub fn check_range<'a>(name: &str, scans: impl Iterator<Item = &'a Scan>) -> Result<(), LoadError> {
    let names: BTreeSet<_> = scans
        .flat_map(|scan| {
            scan.tables
                .ranges
                .iter()
                .map(|range| scan.tables.name(range.name))
        })
        .collect();
    let known = match names.len() {
        _ if names.contains(name) => return Ok(()),
        0 => "the program marked none".into(),
        _ => format!(
            "it has {}",
            name_list(
                gpuprof_terms::nearest(name, names.iter().map(|name| &**name)),
                10
            )
        ),
    };
    Err(LoadError::NoSuchRange {
        name: name.into(),
        known,
    })
}
