//! Time in MPI calls that no sample stands for.
//!
//! Perf counts a spinning thread's time in user space, and waiting is elapsed time. A rank that
//! yields its CPU may get a few samples in a second of waiting. In a hole between samples a thread
//! was ready to run, so the hole is shared out as its running samples are, between the same two calls.

use std::ops::Range;

use gpuprof_model::SiteId;
use gpuprof_model::intervals::Intervals;
use gpuprof_terms::sum::{add, ratio, total};
use rustc_hash::FxHashMap;

/// Time in the kernel has no stack. Up to this much in a row is a spinning thread's yielding.
const YIELDING_NS: u64 = 12_000_000;
/// The kernel time that one sample in MPI's `sched_yield` can account for. Open MPI has one in 40 ms.
const KERNEL_NS_A_YIELD: u64 = 200_000_000;
/// What the other gaps between the same calls count for, beside a gap's own samples.
const PRIOR_NS: f64 = 1e6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Mpi,
    Elsewhere,
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Seen {
    pub time_ns: u64,
    pub weight_ns: u64,
    pub place: Place,
    pub is_running: bool,
    /// MPI is giving up the CPU.
    pub yields: bool,
}

impl Seen {
    fn is_in_kernel(&self) -> bool {
        self.is_running && self.place == Place::Unknown
    }
}

/// The time between two CUDA calls.
struct Gap<'a> {
    span: Range<u64>,
    between: [Option<SiteId>; 2],
    samples: &'a [Seen],
}

/// Of running samples with a place.
#[derive(Clone, Copy, Default)]
struct Running {
    mpi_ns: u64,
    all_ns: u64,
}

/// All the gaps between the same two calls.
#[derive(Default)]
struct Pool {
    running: Running,
    gaps_ns: u64,
    sampled_ns: u64,
    holes_ns: u64,
}

impl Gap<'_> {
    fn running(&self) -> Running {
        let of = |place| {
            let own = self
                .samples
                .iter()
                .filter(|it| it.is_running && it.place == place);
            total(own.map(|sample| sample.weight_ns))
        };
        let mpi_ns = of(Place::Mpi);
        let all_ns = mpi_ns.saturating_add(of(Place::Elsewhere));
        Running { mpi_ns, all_ns }
    }

    /// Each with the place of the running samples on both its sides, if that is the same.
    fn holes(&self) -> impl Iterator<Item = (Range<u64>, Option<Place>)> {
        (0..=self.samples.len()).filter_map(|at| {
            let (before, after) = (self.samples[..at].last(), self.samples.get(at));
            let start_ns = before.map_or(self.span.start, |it| it.time_ns);
            let end_ns = after.map_or(self.span.end, |it| it.time_ns.saturating_sub(it.weight_ns));
            let place = |side: Option<&Seen>| side.filter(|it| it.is_running).map(|it| it.place);
            let around = place(before).filter(|&it| Some(it) == place(after));
            (start_ns < end_ns).then_some((start_ns..end_ns, around))
        })
    }
}

fn gaps<'a>(
    samples: &'a [Seen],
    calls: &'a [(Range<u64>, SiteId)],
) -> impl Iterator<Item = Gap<'a>> {
    let mut rest = samples;
    (0..=calls.len()).filter_map(move |at| {
        let (before, after) = (calls[..at].last(), calls.get(at));
        let end_ns = after.map_or(samples.last()?.time_ns, |call| call.0.start);
        let start_ns = before.map_or(samples.first()?.time_ns.min(end_ns), |call| call.0.end);
        let mut take_until = |ns| {
            let count = rest.iter().take_while(|it| it.time_ns <= ns).count();
            rest.split_off(..count).unwrap_or_default()
        };
        take_until(start_ns);
        Some(Gap {
            span: start_ns..end_ns.max(start_ns),
            between: [before, after].map(|call| call.map(|call| call.1)),
            samples: take_until(end_ns),
        })
    })
}

/// With the shares of it that no sample stands for.
pub struct Hole {
    pub span: Range<u64>,
    pub in_mpi: f64,
    pub elsewhere: f64,
}

/// A rank that yields spends nearly all of a wait in the kernel, and many waits get no other sample.
/// So the gaps between the same two calls are judged together: these are the ones that yield.
fn yielding_gaps(samples: &[Seen], calls: &[(Range<u64>, SiteId)]) -> Intervals {
    if !samples.iter().any(|it| it.yields) {
        return Intervals::default();
    }
    let mut pools: FxHashMap<_, (u64, u64)> = FxHashMap::default();
    for gap in gaps(samples, calls) {
        let (kernel_ns, allowed_ns) = pools.entry(gap.between).or_default();
        for sample in gap.samples {
            if sample.yields {
                add(allowed_ns, KERNEL_NS_A_YIELD);
            } else if sample.is_in_kernel() {
                add(kernel_ns, sample.weight_ns);
            }
        }
    }
    let yields = |gap: &Gap| pools[&gap.between].0 <= pools[&gap.between].1;
    (gaps(samples, calls).filter(yields).map(|gap| gap.span)).collect()
}

/// Both lists are in time order.
pub fn find(samples: &[Seen], calls: &[(Range<u64>, SiteId)]) -> Vec<Hole> {
    let yielding = yielding_gaps(samples, calls);
    let is_yielding = |run: &[Seen]| {
        run[0].place == Place::Unknown && total(run.iter().map(|it| it.weight_ns)) <= YIELDING_NS
    };
    let runs = samples.chunk_by(|a, b| a.place == b.place);
    let samples: Vec<Seen> = runs
        .filter(|run| !is_yielding(run))
        .flatten()
        .filter(|it| !(it.is_in_kernel() && yielding.contains(it.time_ns.saturating_sub(1))))
        .copied()
        .collect();
    let mut pools: FxHashMap<_, Pool> = FxHashMap::default();
    for gap in gaps(&samples, calls) {
        let (pool, running) = (pools.entry(gap.between).or_default(), gap.running());
        add(&mut pool.running.mpi_ns, running.mpi_ns);
        add(&mut pool.running.all_ns, running.all_ns);
        add(&mut pool.gaps_ns, gap.span.end - gap.span.start);
        add(
            &mut pool.sampled_ns,
            total(gap.samples.iter().map(|it| it.weight_ns)),
        );
        add(
            &mut pool.holes_ns,
            total(gap.holes().map(|(it, _)| it.end - it.start)),
        );
    }
    let mut found = Vec::new();
    for gap in gaps(&samples, calls) {
        let (pool, own) = (&pools[&gap.between], gap.running());
        if pool.running.mpi_ns == 0 && pool.sampled_ns >= pool.gaps_ns / 2 {
            continue;
        }
        let usual = ratio(pool.running.mpi_ns, pool.running.all_ns);
        let share = (own.mpi_ns as f64 + usual * PRIOR_NS) / (own.all_ns as f64 + PRIOR_NS);
        // A sample in one short gap stands for the time of many others, which are then no holes.
        let unsampled = ratio(pool.gaps_ns.saturating_sub(pool.sampled_ns), pool.holes_ns).min(1.0);
        found.extend(gap.holes().map(|(span, around)| {
            let share = around.map_or(share, |place| f64::from(place == Place::Mpi));
            Hole {
                span,
                in_mpi: unsampled * share,
                elsewhere: unsampled * (1.0 - share),
            }
        }));
    }
    found
}
