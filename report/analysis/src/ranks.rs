//! How work is spread over the ranks of a job.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{CallKind, ProcessId, Profile, StackId, ThreadId};
use gpuprof_report_types::{RankSpread, RankTotal};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::add;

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
    /// Of compute time, over the ranks that launched kernels. Its `max_rank` is the slowest rank: one
    /// that spends long in communication is waiting for it.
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
    let mpi_frames: Vec<bool> = profile
        .frames
        .iter()
        .map(|frame| is_mpi_call(&frame.function))
        .collect();
    let in_mpi = |stack: StackId| {
        profile[stack]
            .frames
            .iter()
            .any(|frame| mpi_frames[frame.index()])
    };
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
            && in_mpi(host.stack);
        add(
            total.mpi_ns.get_or_insert(0),
            if counts { host.time_ns } else { 0 },
        );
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

/// C and Fortran bindings. Starting and ending MPI is not communication.
fn is_mpi_call(function: &str) -> bool {
    let call = ["MPI_", "PMPI_", "mpi_", "pmpi_"]
        .iter()
        .find_map(|prefix| function.strip_prefix(prefix));
    call.is_some_and(|call| {
        !["Init", "init", "Finalize", "finalize"]
            .iter()
            .any(|own| call.starts_with(own))
    })
}
