//! What a rank's own threads did between their CUDA calls.

use std::ops::Range;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::{SiteId, StackId};
use gpuprof_terms::sum::{add, total};

use super::holes::{self, Place, Seen};

/// Longer stretches are cut into slices, each of which is judged by its last moment.
const SLICE_NS: u64 = 1_000_000;
const MOST_SLICES: u64 = 1_000;
/// Of all of a thread's samples. Those of a long trace are both many and heavy.
const MOST_SLICES_IN_ALL: u64 = 1_000_000;

/// A moment, and the time that it stands for.
#[derive(Clone, Copy)]
pub struct Slice {
    pub at_ns: u64,
    pub ns: u64,
}

#[derive(Default)]
pub struct Thread {
    pub samples: Vec<(Seen, StackId)>,
    /// Those that MPI makes are left out.
    pub calls: Vec<(Range<u64>, SiteId)>,
    pub syncs: Vec<Range<u64>>,
}

#[derive(Default)]
pub struct HostTime {
    pub mpi: Vec<Slice>,
    /// The part of `mpi` that lies between samples.
    pub unsampled_mpi_ns: u64,
    /// Between samples, and not taken for MPI. Empty for a thread that was never seen in MPI.
    pub unseen: Vec<Slice>,
    /// Outside MPI and syncs.
    pub own: Vec<(Slice, StackId)>,
}

fn slices(end_ns: u64, weight_ns: u64, least_ns: u64) -> impl Iterator<Item = Slice> {
    let width_ns = least_ns.max(weight_ns / MOST_SLICES);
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
    /// Holes are filled within `watched`, which is given only where a blocked thread leaves none.
    pub fn divide(mut self, watched: Option<&Intervals>) -> HostTime {
        self.samples.sort_unstable_by_key(|(seen, _)| seen.time_ns);
        let syncs: Intervals = self.syncs.into_iter().collect();
        let mut time = HostTime::default();
        let sampled_ns = total(self.samples.iter().map(|(seen, _)| seen.weight_ns));
        let least_ns = SLICE_NS.max(sampled_ns / MOST_SLICES_IN_ALL);
        for &(seen, stack) in &self.samples {
            let parts = slices(seen.time_ns, seen.weight_ns, least_ns);
            if seen.place == Place::Mpi {
                time.mpi.extend(parts);
            } else if !syncs.contains(seen.time_ns.saturating_sub(1)) {
                time.own.extend(parts.map(|part| (part, stack)));
            }
        }
        let Some(watched) = watched.filter(|_| !time.mpi.is_empty()) else {
            return time;
        };
        self.calls.sort_unstable_by_key(|(span, _)| span.start);
        let samples: Vec<Seen> = self.samples.iter().map(|&(seen, _)| seen).collect();
        for hole in holes::find(&samples, &self.calls) {
            let parts = watched.within(hole.span);
            for slice in parts.flat_map(|part| slices(part.end, part.end - part.start, least_ns)) {
                let part = |share: f64| {
                    let ns = (slice.ns as f64 * share).round() as u64;
                    (ns > 0).then_some(Slice { ns, ..slice })
                };
                let in_mpi = part(hole.in_mpi);
                add(&mut time.unsampled_mpi_ns, in_mpi.map_or(0, |it| it.ns));
                time.mpi.extend(in_mpi);
                time.unseen.extend(part(hole.elsewhere));
            }
        }
        time
    }
}
