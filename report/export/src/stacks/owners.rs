//! Each kernel's callers, apart for each process and GPU.

use std::collections::BTreeMap;

use gpuprof_analysis::Caller;
use gpuprof_model::{GpuId, ProcessId, Profile, Work};

pub type Owner = Option<(ProcessId, GpuId)>;

/// By `KernelId::index`.
pub fn callers(profile: &Profile) -> Vec<(Vec<Owner>, Vec<Caller>)> {
    let mut by_kernel = vec![BTreeMap::<_, Caller>::new(); profile.kernels.len()];
    for work in &profile.work {
        let (shape, site) = (profile[work.shape], work.site.map(|site| &profile[site]));
        let Work::Kernel(kernel, _) = shape.work else {
            continue;
        };
        let stack = site.and_then(|site| site.captured_by.or(site.stack));
        let key = (Some((work.process, shape.gpu)), stack);
        let caller = by_kernel[kernel.index()].entry(key).or_default();
        caller.stack = stack;
        caller.launches.merge(&work.durations);
        caller.sites.extend(work.site);
    }
    let apart =
        |all: BTreeMap<(Owner, _), Caller>| all.into_iter().map(|(key, it)| (key.0, it)).unzip();
    by_kernel.into_iter().map(apart).collect()
}
