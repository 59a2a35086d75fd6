//! Which kernels a rank ran, and how two ranks' differ.

use std::collections::BTreeMap;

use gpuprof_model::{KernelId, Profile, Work};
use gpuprof_terms::sum::{add, ratio, total};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default)]
pub struct Count {
    pub launches: u64,
    pub ns: u64,
}

/// The kernels that compute. Builds of one symbol go by the first of them.
#[derive(Default)]
pub struct Mix {
    /// Sorted.
    by_grid: Vec<((KernelId, [u32; 3]), Count)>,
    pub kernels: BTreeMap<KernelId, Count>,
    pub all: Count,
}

impl Count {
    fn add(&mut self, other: Self) {
        add(&mut self.launches, other.launches);
        add(&mut self.ns, other.ns);
    }
}

/// Of the ranks that computed.
pub fn of_ranks(profile: &Profile) -> BTreeMap<u32, Mix> {
    let mut first_builds = FxHashMap::default();
    let first: Vec<KernelId> = KernelId::all(profile)
        .map(|(id, kernel)| *first_builds.entry(&kernel.symbol).or_insert(id))
        .collect();
    let mut mixes: BTreeMap<u32, Mix> = BTreeMap::new();
    for work in &profile.work {
        if let Some(rank) = profile[work.process].info.rank
            && let Work::Kernel(id, config) = profile[work.shape].work
            && !profile[id].is_communication()
        {
            let count = Count {
                launches: work.durations.count,
                ns: work.durations.total_ns,
            };
            let (mix, id) = (mixes.entry(rank).or_default(), first[id.index()]);
            mix.by_grid.push(((id, config.grid), count));
            mix.kernels.entry(id).or_default().add(count);
            mix.all.add(count);
        }
    }
    for mix in mixes.values_mut() {
        mix.by_grid.sort_unstable_by_key(|&(shape, _)| shape);
        mix.by_grid.dedup_by(|next, kept| {
            if next.0 == kept.0 {
                kept.1.add(next.1);
            }
            next.0 == kept.0
        });
    }
    mixes
}

impl Mix {
    pub fn of(&self, kernel: KernelId) -> Count {
        self.kernels.get(&kernel).copied().unwrap_or_default()
    }

    /// The share of its time in kernels that the other runs too.
    pub fn time_in_common(&self, other: &Self) -> f64 {
        let common = self
            .kernels
            .iter()
            .filter(|it| other.kernels.contains_key(it.0));
        ratio(total(common.map(|it| it.1.ns)), self.all.ns)
    }

    /// The launches that both made, as a share of those of the one that made more.
    pub fn launches_in_common(&self, other: &Self) -> f64 {
        let both = |(&id, own): (&KernelId, &Count)| own.launches.min(other.of(id).launches);
        let most = self.all.launches.max(other.all.launches);
        ratio(total(self.kernels.iter().map(both)), most)
    }

    /// The kernel in which it spent the most time beyond the other's.
    pub fn longest_over(&self, other: &Self) -> Option<KernelId> {
        let excess = |(&id, own): (&KernelId, &Count)| (own.ns.saturating_sub(other.of(id).ns), id);
        let most = self.kernels.iter().map(excess).max();
        most.filter(|&(ns, _)| ns > 0).map(|(_, id)| id)
    }

    /// Whether most of its time beyond the other's comes of the same launches taking longer.
    pub fn is_slower_than(&self, other: &Self) -> bool {
        let slower_ns = |&(shape, own): &(_, Count)| {
            let at = other.by_grid.binary_search_by_key(&shape, |it| it.0).ok()?;
            let theirs = other.by_grid[at].1;
            let mean_ns = |count: Count| ratio(count.ns, count.launches);
            Some((mean_ns(own) - mean_ns(theirs)) * own.launches.min(theirs.launches) as f64)
        };
        let excess_ns = self.all.ns.saturating_sub(other.all.ns);
        let slower_ns: f64 = self.by_grid.iter().filter_map(slower_ns).sum();
        excess_ns > other.all.ns / 100 && slower_ns >= excess_ns as f64 / 2.0
    }
}
