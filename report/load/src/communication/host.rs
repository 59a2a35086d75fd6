//! What a rank's own threads did between their CUDA calls.

use std::ops::Range;

use gpuprof_model::StackId;
use gpuprof_model::intervals::Intervals;

/// Longer stretches are cut into slices, each of which is judged by its last moment.
const SLICE_NS: u64 = 1_000_000;
const MOST_SLICES: u64 = 1_000;

#[derive(Clone, Copy)]
pub struct Sample {
    pub time_ns: u64,
    pub weight_ns: u64,
    pub stack: StackId,
}

/// A moment, and the time that it stands for.
#[derive(Clone, Copy)]
pub struct Slice {
    pub at_ns: u64,
    pub ns: u64,
}

#[derive(Default)]
pub struct Thread {
    pub samples: Vec<Sample>,
    /// Those that MPI makes are left out.
    pub calls: Vec<Range<u64>>,
    pub syncs: Vec<Range<u64>>,
}

#[derive(Default)]
pub struct HostTime {
    pub mpi: Vec<Slice>,
    /// The part of `mpi` that lies between samples.
    pub unsampled_mpi_ns: u64,
    /// Outside MPI and syncs.
    pub own: Vec<(Slice, StackId)>,
}

fn slices(end_ns: u64, weight_ns: u64) -> impl Iterator<Item = Slice> {
    let width_ns = SLICE_NS.max(weight_ns / MOST_SLICES);
    // A sample of the usual weight stays whole, or it would be judged by moments that it never saw.
    let count = (weight_ns / width_ns).max(1);
    (0..count).map(move |index| Slice {
        at_ns: end_ns.saturating_sub(index * width_ns + 1),
        ns: match index + 1 == count {
            true => weight_ns - index * width_ns,
            false => width_ns,
        },
    })
}

impl Thread {
    /// Perf counts a spinning thread's CPU time, and waiting is elapsed time. So where all states
    /// are sampled, a hole within `watched` goes to the samples beside it, up to a CUDA call.
    pub fn divide(mut self, in_mpi: &[bool], watched: Option<&Intervals>) -> HostTime {
        self.samples.sort_unstable_by_key(|sample| sample.time_ns);
        let calls: Intervals = self.calls.into_iter().collect();
        let syncs: Intervals = self.syncs.into_iter().collect();
        let is_mpi = |sample: &Sample| in_mpi[sample.stack.index()];
        let mut time = HostTime::default();
        for sample in &self.samples {
            let parts = slices(sample.time_ns, sample.weight_ns);
            if is_mpi(sample) {
                time.mpi.extend(parts);
            } else if !syncs.contains(sample.time_ns.saturating_sub(1)) {
                time.own.extend(parts.map(|part| (part, sample.stack)));
            }
        }
        let Some(watched) = watched else {
            return time;
        };
        for pair in self.samples.windows(2) {
            let hole = pair[0].time_ns..pair[1].time_ns.saturating_sub(pair[1].weight_ns);
            let crosses_windows = || watched.total_within_ns(hole.clone()) < hole.end - hole.start;
            if hole.is_empty() || !pair.iter().any(is_mpi) || crosses_windows() {
                continue;
            }
            let middle = hole.start.midpoint(hole.end);
            let called = (calls.within(hole.clone())).reduce(|first, last| first.start..last.end);
            let called = called.unwrap_or(middle..middle);
            let sides = [hole.start..called.start, called.end..hole.end];
            for (side, _) in sides.into_iter().zip(pair).filter(|it| is_mpi(it.1)) {
                time.unsampled_mpi_ns += side.end - side.start;
                time.mpi.extend(slices(side.end, side.end - side.start));
            }
        }
        time
    }
}
