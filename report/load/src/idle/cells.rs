//! Idle blame for the parts of loops, beside that for the whole run.
//!
//! Parts overlap, within a loop and on a shared GPU. A cell is all the time that lies in one set of them. A part begins
//! and ends with some work, so a gap lies in one cell.

use std::collections::BTreeSet;
use std::ops::Range;

use gpuprof_model::{LONGEST_GAPS, RECURRING_GAPS, Usage};
use gpuprof_record::HostSample;
use rustc_hash::FxHashMap;

use super::culprit::{Cell, Culprit, Member};
use super::ledger::{Ledger, Phase};
use super::trace::{GpuKey, Trace};

pub struct Ledgers {
    whole: Ledger,
    /// Each cell's parts, busy time and idle time.
    cells: Vec<(Vec<Member>, Usage, Ledger)>,
    /// From each of these times on, the cell. They rise.
    edges: Vec<(u64, Option<usize>)>,
    /// That of the open gap.
    open: Option<usize>,
    /// The edge that was last looked up, and the time for which it holds.
    last: (usize, Range<u64>),
}

impl Ledgers {
    pub fn new(traces: &[Trace], gpu: GpuKey) -> Self {
        let mut changes = Vec::new();
        for (process, trace) in traces.iter().enumerate() {
            for (&device, parts) in trace
                .parts
                .iter()
                .filter(|(device, _)| trace.gpus.get(device) == Some(&gpu))
            {
                let edges = parts
                    .iter()
                    .flat_map(|(span, part)| [(span.start, true, *part), (span.end, false, *part)]);
                changes.extend(
                    edges.map(|(time_ns, begins, part)| (time_ns, begins, (process, device, part))),
                );
            }
        }
        changes.sort_unstable();
        let (mut cells, mut edges) = (Vec::new(), vec![(0, None)]);
        let (mut open, mut known) = (BTreeSet::new(), FxHashMap::<Vec<Member>, usize>::default());
        for together in changes.chunk_by(|a, b| a.0 == b.0) {
            for &(_, begins, member) in together {
                _ = if begins {
                    open.insert(member)
                } else {
                    open.remove(&member)
                };
            }
            let cell = (!open.is_empty()).then(|| {
                *known
                    .entry(open.iter().copied().collect())
                    .or_insert_with_key(|parts| {
                        cells.push((
                            parts.clone(),
                            Usage::default(),
                            Ledger::keeping(RECURRING_GAPS),
                        ));
                        cells.len() - 1
                    })
            });
            edges.push((together[0].0, cell));
        }
        Self {
            whole: Ledger::keeping(LONGEST_GAPS),
            cells,
            edges,
            open: None,
            last: (0, 0..0),
        }
    }

    #[inline]
    fn edge_before(&mut self, time_ns: u64) -> usize {
        if !self.last.1.contains(&time_ns) {
            let edge = self.edges.partition_point(|&(ns, _)| ns <= time_ns) - 1;
            let end = self.edges.get(edge + 1).map_or(u64::MAX, |&(ns, _)| ns);
            self.last = (edge, self.edges[edge].0..end);
        }
        self.last.0
    }

    /// Adds the time of some work to a figure of each cell that it lies in.
    #[inline]
    pub fn busy(&mut self, span: Range<u64>, figure: impl Fn(&mut Usage) -> &mut u64) {
        let (mut edge, mut at) = (self.edge_before(span.start), span.start);
        while at < span.end {
            let end = self
                .edges
                .get(edge + 1)
                .map_or(span.end, |&(ns, _)| ns.min(span.end));
            if let Some(cell) = self.edges[edge].1 {
                gpuprof_terms::sum::add(figure(&mut self.cells[cell].1), end - at);
            }
            (edge, at) = (edge + 1, end);
        }
    }

    #[inline]
    fn each(&mut self, charge: impl Fn(&mut Ledger)) {
        charge(&mut self.whole);
        if let Some(cell) = self.open {
            charge(&mut self.cells[cell].2);
        }
    }

    pub fn open(&mut self, gap: &Range<u64>) {
        let edge = self.edge_before(gap.start);
        self.open = self.edges[edge].1;
        self.each(|ledger| ledger.open(gap));
    }

    pub fn close(&mut self) {
        self.each(Ledger::close);
    }

    pub fn exact(&mut self, culprit: Culprit, phase: Phase, ns: u64) {
        self.each(|ledger| ledger.exact(culprit, phase, ns));
    }

    /// See [`Ledger::sampled`].
    pub fn sampled(
        &mut self,
        process: usize,
        thread: usize,
        phase: Phase,
        span: Range<u64>,
        samples: &[HostSample],
        sees_all_states: bool,
    ) {
        self.each(|ledger| {
            ledger.sampled(
                process,
                thread,
                phase,
                span.clone(),
                samples,
                sees_all_states,
            )
        });
    }

    /// The whole run's ledger, and the cells, whose `copy_ns` were given all busy time.
    pub fn finish(self) -> (Ledger, Vec<Cell>) {
        let cell = |(parts, mut busy, ledger): (_, Usage, Ledger)| {
            let (mut usage, rows, longest) = ledger.finish();
            busy.copy_ns = busy.copy_ns.saturating_sub(busy.kernel_ns);
            usage.merge(&busy);
            let longest_for_host_ns = longest.iter().map(|gap| gap.for_host_ns).collect();
            Cell {
                parts,
                usage,
                rows,
                longest_for_host_ns,
            }
        };
        (self.whole, self.cells.into_iter().map(cell).collect())
    }
}
