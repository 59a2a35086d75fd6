//! How work is spread over the ranks of a job.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::{CallKind, Durations, ProcessId, Profile, StackId, ThreadId};
use gpuprof_terms::sum::add;

use super::kernel_work;

/// One rank's launches of one kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankWork {
    pub rank: u32,
    pub launches: Durations,
}

/// By [`KernelId::index`](gpuprof_model::KernelId::index): the ranks that launched it, rising.
pub fn kernel_ranks(profile: &Profile) -> Vec<Vec<RankWork>> {
    let mut by_kernel = vec![BTreeMap::<u32, Durations>::new(); profile.kernels.len()];
    for (kernel, work) in kernel_work(profile) {
        if let Some(rank) = profile[work.process].info.rank {
            by_kernel[kernel.index()]
                .entry(rank)
                .or_default()
                .merge(&work.durations);
        }
    }
    by_kernel
        .into_iter()
        .map(|ranks| {
            ranks
                .into_iter()
                .map(|(rank, launches)| RankWork { rank, launches })
                .collect()
        })
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct RankSpread {
    pub min_ns: u64,
    pub median_ns: u64,
    pub max_ns: u64,
    /// The rank with the maximum; the lowest of them on a tie.
    pub max_rank: u32,
}

impl RankSpread {
    /// `None` for fewer than two ranks.
    pub fn of(times_ns: impl IntoIterator<Item = (u32, u64)>) -> Option<Self> {
        let mut times: Vec<(u32, u64)> = times_ns.into_iter().collect();
        times.sort_by_key(|&(rank, ns)| (ns, std::cmp::Reverse(rank)));
        let &[(_, min_ns), .., (max_rank, max_ns)] = &times[..] else {
            return None;
        };
        Some(Self {
            min_ns,
            median_ns: times[(times.len() - 1) / 2]
                .1
                .midpoint(times[times.len() / 2].1),
            max_ns,
            max_rank,
        })
    }

    pub fn of_kernel(ranks: &[RankWork]) -> Option<Self> {
        Self::of(
            ranks
                .iter()
                .filter_map(|work| Some((work.rank, work.launches.measured_ns()?))),
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct RankTotal {
    pub rank: u32,
    pub launches: u64,
    /// In kernels other than collectives.
    pub compute_ns: u64,
    /// In NCCL and NVSHMEM kernels.
    pub collective_ns: u64,
    /// Host time in MPI calls, from samples. `None` with no host samples.
    pub mpi_ns: Option<u64>,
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
    let in_mpi: Vec<bool> = StackId::all(profile)
        .map(|(stack, _)| {
            profile
                .frames_of(Some(stack))
                .any(|frame| is_mpi_call(&frame.function))
        })
        .collect();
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
        let counts = in_mpi[host.stack.index()]
            && (host.thread.0 == info.pid || launchers.contains(&(host.process, host.thread)));
        add(
            total.mpi_ns.get_or_insert(0),
            if counts { host.time_ns } else { 0 },
        );
    }
    let compute = RankSpread::of(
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
