//! What one process file holds, summed, under the file's own ids and times.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use gpuprof_model::intervals::Intervals;
use gpuprof_model::latencies::Latencies;
use gpuprof_model::{Durations, EarlyStarts, Lent, Observed, Samples, Sampling, Stretch};
use gpuprof_record::counts::{Counts, Made};
use gpuprof_record::{
    CallKind, CubinCrc, HostSampler, NameId, Note, Notice, Process, RangeId, RangeTotal, Sampler,
    ShapeId, Site, SiteId, StackId, Tally, ThreadId, ThreadState, Work, file,
};
use gpuprof_terms::format::name_list;
use gpuprof_terms::sum::{add, total};
use rustc_hash::{FxHashMap, FxHashSet};

use super::request::LoadError;
use super::tables::Tables;

#[derive(Default)]
pub struct Scan {
    pub path: PathBuf,
    pub imported: Option<gpuprof_model::Imported>,
    pub info: Process,
    pub tally: Tally,
    /// From shared memory, and so later than the tally.
    pub counts: Option<Counts>,
    pub bytes: u64,
    /// What ended the reading early.
    pub fault: Option<file::Error>,
    pub notes: Vec<Note>,
    pub snapshots: gpuprof_model::Snapshots,
    /// No work or call follows its last `End`.
    pub ended: bool,
    /// Its process had not ended as the reading began.
    pub was_running: bool,
    /// The windows that `gpuprof capture` asked for.
    pub captures: Vec<u32>,
    pub first_ns: u64,
    pub last_ns: u64,
    pub cuda_started_ns: Option<u64>,
    pub capped_ns: Option<u64>,
    pub windows: Vec<(u64, bool)>,
    pub recorded: Intervals,
    pub observed: Observed,
    pub early: EarlyStarts,
    pub in_range: Intervals,
    pub cut: Option<Stretch>,
    /// The time whose launches are in the file.
    pub heard: Intervals,
    pub tables: Tables,
    pub sites: FxHashMap<SiteId, SiteTotal>,
    pub work: FxHashMap<(ShapeId, Option<SiteId>), WorkSlot>,
    pub host: FxHashMap<(ThreadId, ThreadState, StackId), Count>,
    pub range_spans: FxHashMap<RangeId, Count>,
    pub latencies: FxHashMap<RangeId, Latencies>,
    /// `None` unless the spans past `--max-size` were summed.
    pub range_totals: Option<Vec<RangeTotal>>,
    /// The threads that began each range.
    pub range_threads: FxHashMap<RangeId, FxHashSet<ThreadId>>,
    pub lent: Lent,
    pub loops: Vec<crate::loops::Found>,
    /// The time in the selected range, and in the GPU work launched from it.
    pub selected_host: Vec<Range<u64>>,
    pub selected_gpu: Vec<Range<u64>>,
    pub collectives: Vec<gpuprof_record::Collective>,
    pub kernel_rules: Vec<gpuprof_record::KernelRule>,
    pub host_sampler: Option<HostSampler>,
    pub host_sample_period: Option<u64>,
    pub memory: super::memory::Scanned,
    pub samplers: Vec<Sampler>,
    pub sampling: Sampling,
    pub counters: Vec<super::counters::Scanned>,
    pub pcs: FxHashMap<(CubinCrc, NameId), BTreeMap<PcKey, Samples>>,
    /// Uses of ids that were never defined.
    pub undefined: u64,
    pub skipped: gpuprof_record::file::Skipped,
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
    /// How many more there are outside the cut.
    pub cut_off: u64,
    pub selected: bool,
    /// Positions in the trace.
    pub lane: usize,
    pub index: u32,
}

impl Scan {
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("."))
    }

    pub fn is_complete(&self) -> bool {
        let is_whole = self.fault.is_none() && self.tally.write_errno == 0;
        is_whole && self.ended_in_order() && !self.is_running()
    }

    pub fn is_running(&self) -> bool {
        self.was_running && !self.counts.is_some_and(|counts| counts.ended)
    }

    /// Launches of a running process whose records are still to come.
    pub fn awaited_launches(&self) -> u64 {
        u64::from(self.is_running()) * self.unsaved_launches()
    }

    /// An exec that fails leaves an `End`, after which the process launches on.
    fn ended_in_order(&self) -> bool {
        let went_on = |counts: Counts| !counts.ended && counts.made != self.tally.made();
        self.ended && !self.counts.is_some_and(went_on)
    }

    pub fn made(&self) -> Made {
        let (early, late) = (self.tally.made(), self.counts.unwrap_or_default().made);
        std::cmp::max_by_key(early, late, |made| made.words())
    }

    /// A file of version 1 has it only in the words of its note.
    pub fn host_sample_period(&self) -> Option<u64> {
        self.host_sample_period.or_else(|| {
            let note = (self.notes.iter()).find(|note| note.code == "event_samples")?;
            let (_, rest) = note.message.split_once(" once in ")?;
            rest.split(' ').next()?.parse().ok()
        })
    }

    pub fn has_note(&self, notice: &Notice) -> bool {
        self.notes.iter().any(|note| note.code == notice.code())
    }

    /// Whether some work is known to be missing from the timeline, or to be there with no times.
    pub fn lacks_work(&self) -> bool {
        self.lost_launches() > 0
            || self.tally.dropped_by_cupti > 0
            || self.tally.transfers > self.recorded_work().1
            || self.work.values().any(|slot| slot.durations.untimed > 0)
    }

    pub fn lacks_spans(&self) -> bool {
        self.tally.lost_range_spans > 0 || self.capped_ns.is_some() && self.range_totals.is_none()
    }

    /// The innermost range around a site that only other threads began.
    pub fn foreign_range(&self, site: &Site) -> Option<RangeId> {
        let mut ranges = self.tables.enclosing(site.range).map(|range| range.id);
        ranges.find(|range| {
            (self.range_threads.get(range)).is_some_and(|threads| !threads.contains(&site.thread))
        })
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
                slot.durations.count.saturating_add(slot.cut_off),
            );
        }
        counts
    }

    pub fn lost_launches(&self) -> u64 {
        self.lost_by_last_flush()
            .saturating_add(self.lost_at_the_end())
    }

    fn lost_by_last_flush(&self) -> u64 {
        self.tally
            .kernels
            .saturating_sub(self.recorded_work().0)
            .saturating_add(self.launches_without_record())
    }

    /// The tally's figure may be from an exec that failed, and their records may have come since.
    pub fn launches_without_record(&self) -> u64 {
        let (made, tallied) = (self.made(), self.tally.launches_without_record);
        if self.ended_in_order() || made == Made::default() {
            return tallied;
        }
        let delivered = self.tally.kernels.max(self.recorded_work().0);
        let accounted = delivered.saturating_add(self.tally.dropped_by_cupti);
        tallied.min(made.kernels().saturating_sub(accounted))
    }

    /// Launches that the process counted, but did not live to save.
    pub fn lost_at_the_end(&self) -> u64 {
        u64::from(!self.is_running()) * self.unsaved_launches()
    }

    fn unsaved_launches(&self) -> u64 {
        let made = self.made().kernels();
        let accounted = total([
            self.recorded_work().0,
            self.lost_by_last_flush(),
            self.tally.dropped_by_cupti,
        ]);
        // A graph's size is our own count of its nodes, so it yields to the last flush of all.
        let is_final = self.ended && self.counts.is_none_or(|counts| counts.ended);
        let settled = if is_final {
            self.tally.made().kernels()
        } else {
            0
        };
        made.saturating_sub(accounted.max(settled))
    }
}

pub fn check_range<'a>(name: &str, scans: impl Iterator<Item = &'a Scan>) -> Result<(), LoadError> {
    let mut names = BTreeSet::new();
    for tables in scans.map(|scan| &scan.tables) {
        if !tables.named_ranges.is_empty() {
            return Ok(());
        }
        names.extend(tables.ranges.iter().map(|range| tables.name(range.name)));
    }
    let known = match names.len() {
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
