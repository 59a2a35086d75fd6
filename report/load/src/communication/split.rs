//! Divides a rank's steps into computing, waiting for others, communicating and host work.
//!
//! All that needs its whole timeline is done first. The waits in collectives come once all ranks are read.

use std::ops::Range;

use gpuprof_model::communication::{RankTime, Split};
use gpuprof_model::intervals::Intervals;
use gpuprof_model::{GpuId, ProcessId};
use gpuprof_terms::sum::{add, total};

use super::exchange::Exchange;
use super::host::Slice;
use super::read::Timeline;
use super::subjects::Subject;

pub struct Draft {
    pub time: RankTime,
    pub gpu: GpuId,
    /// Its communication that no kernel of its own hides.
    exposed: Intervals,
    mpi_ns: u64,
    /// The time in MPI during its communication kernels, which must not count twice.
    mpi_in_exchanges: Vec<Slice>,
}

fn span_of(split: &Split) -> Range<u64> {
    split.start_ns..split.start_ns + split.duration_ns
}

/// The whole, and the step, that hold a moment.
fn splits_at(time: &mut RankTime, at_ns: u64) -> impl Iterator<Item = &mut Split> {
    let begun = time.steps.partition_point(|step| step.start_ns <= at_ns);
    let step = time.steps[..begun].last_mut();
    let both = step.into_iter().chain([&mut time.whole]);
    both.filter(move |split| span_of(split).contains(&at_ns))
}

impl Draft {
    pub fn new(process: ProcessId, subject: Subject, timeline: &Timeline) -> Self {
        let (gpu, none) = (subject.gpu, Intervals::default());
        let kernels = timeline.kernels.get(&gpu).unwrap_or(&none);
        let own = timeline.exchanges.iter().filter(|it| it.gpu == gpu);
        let exchanges: Intervals = own.map(|it| it.span.clone()).collect();
        let exposed = exchanges.without(kernels);
        let others = exposed.iter().chain(timeline.copies.iter());
        let busy: Intervals = kernels.iter().chain(others).collect();

        // Threads that wait side by side do not wait twice as long.
        let sum = |slices: &[Slice]| total(slices.iter().map(|slice| slice.ns));
        let waiter = timeline.threads.iter().max_by_key(|it| sum(&it.mpi));
        let (mpi, unseen) = waiter.map_or((&[][..], &[][..]), |it| (&it.mpi, &it.unseen));
        let split = |span: Range<u64>, work| {
            let communicating_ns = exposed.total_within_ns(span.clone());
            Split {
                start_ns: span.start,
                duration_ns: span.end.saturating_sub(span.start),
                computing_ns: busy.total_within_ns(span) - communicating_ns,
                communicating_ns,
                work,
                ..Split::default()
            }
        };
        let extent = busy.extent().unwrap_or(0..0);
        let last_wait_ns = mpi.iter().map(|slice| slice.at_ns + 1).max();
        let whole = extent.start..extent.end.max(last_wait_ns.unwrap_or(0));
        let is_idle = |it: &&Slice| whole.contains(&it.at_ns) && !busy.contains(it.at_ns);
        let unseen_ns = total(unseen.iter().filter(is_idle).map(|slice| slice.ns));
        let steps = subject.steps.iter().zip(&timeline.work.1);
        let steps = (steps.filter(|(step, _)| step.phase.is_some())).map(|(step, &work)| Split {
            number: step.number,
            timed: step.timed,
            ..split(step.span(), work)
        });
        let mut time = RankTime {
            rank: subject.rank,
            process,
            waiting_ns: None,
            unsampled_mpi_ns: total(timeline.threads.iter().map(|it| it.unsampled_mpi_ns)),
            unseen_ns,
            sample_ns: timeline.sample_ns,
            sees_all_states: timeline.sees_all_states,
            unmatched: Vec::new(),
            whole: split(whole, timeline.work.0),
            steps: steps.collect(),
        };
        for slice in mpi.iter().filter(|slice| !busy.contains(slice.at_ns)) {
            for split in splits_at(&mut time, slice.at_ns) {
                add(&mut split.waiting_ns, slice.ns);
                split.is_sampled = true;
            }
        }
        let samples = timeline.threads.iter().flat_map(|thread| &thread.own);
        for &(slice, stack) in samples.filter(|(slice, _)| !busy.contains(slice.at_ns)) {
            splits_at(&mut time, slice.at_ns).for_each(|it| it.host.push((stack, slice.ns)));
        }
        for split in time.steps.iter_mut().chain([&mut time.whole]) {
            split.host.sort_unstable();
            split.host.dedup_by(|next, kept| {
                add(&mut kept.1, if next.0 == kept.0 { next.1 } else { 0 });
                next.0 == kept.0
            });
            split.host.shrink_to_fit();
        }
        let during = mpi.iter().filter(|slice| exchanges.contains(slice.at_ns));
        Self {
            time,
            gpu,
            exposed,
            mpi_ns: sum(mpi),
            mpi_in_exchanges: during.copied().collect(),
        }
    }

    /// With its process's exchanges, now that they are matched.
    pub fn finish(self, exchanges: &[Exchange]) -> RankTime {
        let mut time = self.time;
        let waits: Intervals = exchanges.iter().filter_map(Exchange::waiting).collect();
        let exposed_waits = waits.intersection(&self.exposed);
        for split in time.steps.iter_mut().chain([&mut time.whole]) {
            let waiting_ns = exposed_waits.total_within_ns(span_of(split));
            split.communicating_ns -= waiting_ns;
            add(&mut split.waiting_ns, waiting_ns);
        }
        let mut is_matched = false;
        for (exchange, met) in exchanges.iter().filter_map(|it| Some((it, it.met?))) {
            is_matched = true;
            splits_at(&mut time, exchange.span.start).for_each(|it| it.meeting = Some(met.id));
        }
        let twice = (self.mpi_in_exchanges.iter()).filter(|slice| waits.contains(slice.at_ns));
        let mpi_ns = (self.mpi_ns).saturating_sub(total(twice.map(|slice| slice.ns)));
        let is_measured =
            is_matched || self.mpi_ns > 0 || time.unmatched.is_empty() && time.sample_ns > 0;
        time.waiting_ns = is_measured.then(|| waits.total_ns().saturating_add(mpi_ns));
        time
    }
}
