//! How work is spread over the ranks of a job.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{CallKind, ProcessId, Profile, ThreadId, communication};
use gpuprof_report_types::{RankSpread, RankTotal};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::add;

use crate::stragglers::{Job, mean_step};
use crate::work::kernel_work;

/// `None` for fewer than two ranks.
pub fn spread(times_ns: impl IntoIterator<Item = (u32, u64)>) -> Option<RankSpread> {
    let mut times: Vec<(u32, u64)> = times_ns.into_iter().collect();
    times.order_by_key(|&(rank, ns)| (ns, std::cmp::Reverse(rank)));
    let &[(_, min_ns), .., (max_rank, max_ns)] = &times[..] else {
        return None;
    };
    Some(RankSpread {
        min_ns,
        median_ns: times[(times.len() - 1) / 2]
            .1
            .midpoint(times[times.len() / 2].1),
        max_ns,
        max_rank,
    })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranks {
    /// Rising. Empty when the run has no ranks.
    pub totals: Vec<RankTotal>,
    /// Of compute time, over the ranks that launched kernels.
    pub compute: Option<RankSpread>,
}

pub fn ranks(profile: &Profile) -> Ranks {
    let mut totals: BTreeMap<u32, RankTotal> = (profile
        .processes
        .iter()
        .filter_map(|process| process.info.rank))
    .map(|rank| {
        (
            rank,
            RankTotal {
                rank,
                ..RankTotal::default()
            },
        )
    })
    .collect();
    for (kernel, work) in kernel_work(profile) {
        let Some(total) = profile[work.process]
            .info
            .rank
            .and_then(|rank| totals.get_mut(&rank))
        else {
            continue;
        };
        add(&mut total.launches, work.durations.count);
        add(
            if profile[kernel].is_communication() {
                &mut total.collective_ns
            } else {
                &mut total.compute_ns
            },
            work.durations.total_ns,
        );
    }
    let in_mpi = communication::in_mpi(&profile.frames, &profile.stacks);
    // A progress thread lives in MPI all its life, and holds nothing up.
    let launches = |kind| matches!(kind, CallKind::Launch | CallKind::GraphLaunch);
    let launchers: BTreeSet<(ProcessId, ThreadId)> = profile
        .sites
        .iter()
        .filter(|site| launches(site.kind))
        .map(|site| (site.process, site.thread))
        .collect();
    for host in &profile.host {
        let info = &profile[host.process].info;
        let Some(total) = info.rank.and_then(|rank| totals.get_mut(&rank)) else {
            continue;
        };
        let counts = (host.thread.0 == info.pid
            || launchers.contains(&(host.process, host.thread)))
            && in_mpi[host.stack.index()];
        add(
            total.mpi_ns.get_or_insert(0),
            if counts { host.time_ns } else { 0 },
        );
    }
    for time in &profile.rank_times {
        if let Some(total) = totals.get_mut(&time.rank) {
            total.mpi_ns = (total.mpi_ns).map(|ns| ns.saturating_add(time.unsampled_mpi_ns));
            (total.waiting_ns, total.step) = (time.waiting_ns, mean_step(time));
        }
    }
    let compute = spread(
        totals
            .values()
            .filter(|total| total.launches > 0)
            .map(|total| (total.rank, total.compute_ns)),
    );
    Ranks {
        totals: totals.into_values().collect(),
        compute,
    }
}

impl Ranks {
    /// Adds what the comparison of the ranks found.
    pub(crate) fn with(mut self, job: &Job) -> Self {
        for (group, ranks) in (0..).zip(&job.groups) {
            for rank in ranks {
                if let Ok(at) = self.totals.binary_search_by_key(rank, |total| total.rank) {
                    self.totals[at].group = Some(group);
                    self.totals[at].steps_last = job.steps_last.get(rank).copied();
                }
            }
        }
        self
    }

    pub(crate) fn slowest(&self, job: &Job) -> Option<u32> {
        match &job.straggler {
            Some(straggler) => straggler.rank,
            None => Some(self.compute.filter(|_| job.may_rank_by_totals())?.max_rank),
        }
    }
}
