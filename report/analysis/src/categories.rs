//! Where a step goes, by kind of work.

use gpuprof_model::steps::Phase;
use gpuprof_model::{Category, Profile, ShapeId, Work};
use gpuprof_report_types::{Categories, CategoryShare};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, ratio, total};

/// Each kernel's category, read from its name once.
pub struct Sorter<'a> {
    profile: &'a Profile,
    of_kernels: Vec<Category>,
}

impl<'a> Sorter<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let kernels = profile.kernels.iter();
        Self {
            profile,
            of_kernels: kernels.map(|kernel| kernel.category()).collect(),
        }
    }

    pub fn category(&self, shape: ShapeId) -> Category {
        match self.profile[shape].work {
            Work::Kernel(id, _) => self.of_kernels[id.index()],
            Work::Transfer(transfer, _) => transfer.category(),
        }
    }

    /// In a mean step on one GPU. Work that overlaps counts in full in each category.
    pub fn per_step(&self, phase: &Phase) -> Categories {
        let mut times_ns = [0; Category::ALL.len()];
        let (work, steps) = phase.whole_work();
        for work in work {
            let category = self.category(work.shape);
            add(&mut times_ns[category as usize], work.durations.total_ns);
        }
        let mut times_ns = times_ns.map(|ns| ns / steps);
        times_ns[Category::Idle as usize] = idle_ns(phase);
        Categories::from(times_ns)
    }
}

/// In a mean step. Processes that share a GPU each have all of its idle time.
pub fn idle_ns(phase: &Phase) -> u64 {
    let usage = &phase.totals.usage;
    (ratio(usage.idle_ns, usage.watched_ns()) * phase.mean_ns() as f64).round() as u64
}

pub fn overlap_ns(phase: &Phase) -> u64 {
    let work_ns = total(phase.totals.work.iter().map(|work| work.durations.total_ns));
    work_ns.saturating_sub(phase.totals.usage.busy_ns()) / phase.summed_steps.max(1)
}

/// Those with any time, longest first. The shares are of their sum, so that they add up to 1.
pub fn shares(categories: &Categories) -> Vec<CategoryShare> {
    let times = || Category::ALL.into_iter().zip(categories.times_ns());
    let whole_ns = total(times().map(|(_, ns)| ns));
    let row = |(category, time_ns): (Category, u64)| CategoryShare {
        category,
        label: category.label(),
        time_ns,
        share: ratio(time_ns, whole_ns),
    };
    let mut rows: Vec<_> = times().filter(|&(_, ns)| ns > 0).map(row).collect();
    rows.order_by_key(|row| std::cmp::Reverse(row.time_ns));
    rows
}
