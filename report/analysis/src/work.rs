//! The model's totals of GPU work.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{Durations, KernelId, LaunchConfig, Profile, Work, WorkTotal};
use gpuprof_terms::order::Order;

/// The whole run's totals that are of kernels.
pub fn kernel_work(profile: &Profile) -> impl Iterator<Item = (KernelId, &WorkTotal)> {
    kernels_among(profile, &profile.work)
}

pub fn kernels_among<'a>(
    profile: &'a Profile,
    work: &'a [WorkTotal],
) -> impl Iterator<Item = (KernelId, &'a WorkTotal)> {
    work.iter()
        .filter_map(|work| match profile[work.shape].work {
            Work::Kernel(kernel, _) => Some((kernel, work)),
            Work::Transfer(..) => None,
        })
}

/// By [`KernelId::index`]: its launch configurations in `work`, longest GPU time first.
pub fn configs(profile: &Profile, work: &[WorkTotal]) -> Vec<Vec<(LaunchConfig, Durations)>> {
    let mut all = vec![BTreeMap::<LaunchConfig, Durations>::new(); profile.kernels.len()];
    for work in work {
        if let Work::Kernel(kernel, config) = profile[work.shape].work {
            all[kernel.index()]
                .entry(config)
                .or_default()
                .merge(&work.durations);
        }
    }
    let ranked = |own| {
        let mut configs: Vec<(_, Durations)> = Vec::from_iter(own);
        configs.order_by_key(|(_, launches)| Reverse(launches.total_ns));
        configs
    };
    all.into_iter().map(ranked).collect()
}
