//! How the ranks compare, in all and kernel by kernel.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{Durations, KernelId, Profile};
use gpuprof_report_types::{KernelSpread, RankComparison, RankSpread, RankWork};
use gpuprof_terms::format::{counted, duration};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::ratio;

use crate::context::Context;
use crate::ranks::{Ranks, spread};
use crate::stragglers::{self, Job};
use crate::work::kernel_work;

/// Within this factor of the median, no rank is called slow.
const EVEN: f64 = 1.05;

pub struct KernelRanks {
    /// By [`KernelId::index`]: the launches of each rank.
    launches: Vec<BTreeMap<u32, Durations>>,
    /// How many ranks launched any kernel.
    working: usize,
}

impl KernelRanks {
    pub fn of(profile: &Profile, ranks: &Ranks) -> Self {
        let mut launches = vec![BTreeMap::<u32, Durations>::new(); profile.kernels.len()];
        for (kernel, work) in kernel_work(profile) {
            if let Some(rank) = profile[work.process].info.rank {
                launches[kernel.index()]
                    .entry(rank)
                    .or_default()
                    .merge(&work.durations);
            }
        }
        let working = ranks
            .totals
            .iter()
            .filter(|total| total.launches > 0)
            .count();
        Self { launches, working }
    }

    fn times(&self, id: KernelId) -> impl Iterator<Item = (u32, u64)> {
        let ranks = self.launches[id.index()].iter();
        ranks.filter_map(|(&rank, launches)| Some((rank, launches.measured_ns()?)))
    }

    /// Over the ranks that ran it.
    pub fn spread(&self, id: KernelId) -> Option<RankSpread> {
        spread(self.times(id))
    }

    /// The median over all working ranks, in which those that never ran it count as zero.
    fn usual_ns(&self, id: KernelId) -> Option<u64> {
        let absent = self.working.saturating_sub(self.launches[id.index()].len());
        Some(spread(self.times(id).chain(std::iter::repeat_n((0, 0), absent)))?.median_ns)
    }

    pub fn rows(&self, id: KernelId) -> Vec<RankWork> {
        let usual_ns = self.usual_ns(id);
        let row = |(&rank, launches): (&u32, &Durations)| RankWork {
            rank,
            launches: launches.count,
            gpu_time_ns: launches.measured_ns(),
            excess_ns: launches
                .measured_ns()
                .zip(usual_ns)
                .map(|(ns, usual_ns)| ns.saturating_sub(usual_ns)),
        };
        self.launches[id.index()].iter().map(row).collect()
    }
}

/// The headline, and the figures behind it.
fn verdict(profile: &Profile, compute: RankSpread, job: &Job) -> (String, String) {
    if let Some(straggler) = &job.straggler {
        let figures = stragglers::evidence(profile, straggler).join(" ");
        return (stragglers::headline(profile, straggler), figures);
    }
    if let Some((rank, steps)) = job.starved {
        let steps = counted(steps, "step");
        return (
            format!("Rank {rank} was last in {steps}, for want of a CPU."),
            "No host sample saw that time. Check what else runs on its cores.".into(),
        );
    }
    let figures = format!(
        "Rank {} computes most: its kernels ran {}, against a median of {} and a minimum of {}.",
        compute.max_rank,
        duration(compute.max_ns),
        duration(compute.median_ns),
        duration(compute.min_ns)
    );
    match ratio(compute.max_ns, compute.median_ns.max(1)) {
        _ if !job.may_rank_by_totals() => ("No straggler is named.".into(), String::new()),
        ..EVEN => ("The ranks are even.".into(), figures),
        _ => ("No rank stands out.".into(), figures),
    }
}

pub fn section(
    cx: &Context,
    ranks: &Ranks,
    job: &Job,
    by_kernel: &KernelRanks,
) -> Option<RankComparison> {
    let (profile, compute) = (cx.profile, ranks.compute?);
    let (headline, figures) = verdict(profile, compute, job);
    let not_compared = stragglers::why_unnamed(profile, job).join(" ");
    let kernels = KernelId::all(profile).filter_map(|(id, kernel)| {
        let (rank, ns) = by_kernel.times(id).next()?;
        let alone = RankSpread {
            min_ns: ns,
            median_ns: ns,
            max_ns: ns,
            max_rank: rank,
        };
        let spread = by_kernel.spread(id).unwrap_or(alone);
        Some(KernelSpread {
            id: kernel.id.clone(),
            name: kernel.name.clone(),
            communication: kernel.is_communication(),
            ranks: by_kernel.launches[id.index()].len() as u64,
            spread,
            excess_ns: spread.max_ns.saturating_sub(by_kernel.usual_ns(id)?),
        })
    });
    let mut kernels: Vec<KernelSpread> = kernels.collect();
    kernels.order_by_key(|kernel| Reverse(kernel.excess_ns));
    Some(RankComparison {
        compute,
        headline,
        figures,
        communication: communication(ranks),
        straggler: (job.straggler.as_ref()).map(|it| stragglers::straggler_row(&cx.labels, it)),
        not_compared: Some(not_compared).filter(|text| !text.is_empty()),
        compared_steps: job.steps.iter().copied().collect(),
        late_steps: stragglers::late_steps(&cx.labels, job),
        kernels,
    })
}

fn communication(ranks: &Ranks) -> Option<String> {
    let totals = || ranks.totals.iter();
    let collectives = spread(totals().map(|total| (total.rank, total.collective_ns)));
    let mpi = spread(totals().filter_map(|total| Some((total.rank, total.mpi_ns?))));
    let phrase = |(spread, what): (Option<RankSpread>, &str)| {
        let spread = spread.filter(|spread| spread.max_ns > 0)?;
        let (least, most) = (duration(spread.min_ns), duration(spread.max_ns));
        Some(format!(
            "{least} to {most} {what} (most on rank {})",
            spread.max_rank
        ))
    };
    let parts = [
        (collectives, "in communication kernels"),
        (mpi, "of host time in MPI calls"),
    ];
    let parts: Vec<String> = parts.into_iter().filter_map(phrase).collect();
    (!parts.is_empty()).then(|| format!("{}.", parts.join("; ")))
}
