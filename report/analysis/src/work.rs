//! The model's totals of GPU work.

use gpuprof_model::{KernelId, Profile, Work, WorkTotal};

/// The totals that are of kernels.
pub fn kernel_work(profile: &Profile) -> impl Iterator<Item = (KernelId, &WorkTotal)> {
    profile
        .work
        .iter()
        .filter_map(|work| match profile[work.shape].work {
            Work::Kernel(kernel, _) => Some((kernel, work)),
            Work::Transfer(..) => None,
        })
}
