//! How far the observed time speaks for the run.

use gpuprof_terms::Blind;
use gpuprof_terms::sum::{ratio, total};

use crate::idle::Usage;
use crate::profile::Profile;

impl Profile {
    /// Summed over GPUs.
    pub fn unseen_ns(&self, why: Blind) -> u64 {
        total(self.gpus.iter().map(|gpu| gpu.observed.unseen_ns(why)))
    }

    fn usage_ns(&self, of: fn(&Usage) -> u64) -> u64 {
        total(self.gpus.iter().map(|gpu| of(&gpu.usage)))
    }

    /// The part of [`Self::kernel_time_ns`] that lies in the observed time.
    pub fn observed_kernel_time_ns(&self) -> u64 {
        self.usage_ns(|usage| usage.kernel_sum_ns)
            .min(self.kernel_time_ns())
    }

    /// The unobserved time that forbids a verdict: it is longer than the time that one would rest
    /// on, and may well have another bound.
    pub fn outweighed_by(&self) -> Option<Blind> {
        let kernels_ns = self.usage_ns(|usage| usage.kernel_ns);
        let host_ns = self.usage_ns(|usage| usage.idle_for_host_ns);
        let parts = [
            kernels_ns,
            host_ns,
            self.usage_ns(|usage| usage.idle_for_launches_ns),
            self.usage_ns(|usage| usage.copy_ns + usage.idle_for_copies_ns),
        ];
        let leads = |ns| ns > 0 && parts.iter().all(|&part| part <= ns);

        // The totals past the cap say roughly how busy the GPU was there.
        let observed_ns = self.observed_kernel_time_ns();
        let overlap = ratio(observed_ns, kernels_ns).max(1.0);
        let later_ns = self.kernel_time_ns() - observed_ns;
        let busy_later = ratio(later_ns, self.unseen_ns(Blind::Capped)) / overlap;
        let differs_later = match leads(kernels_ns) {
            true => busy_later < 0.25 && later_ns > 0 && self.selection.range.is_none(),
            false => busy_later > 0.5,
        };
        let doubts = [
            (Blind::Capped, differs_later),
            (Blind::EarlierWork, !leads(kernels_ns)),
            (Blind::WindowOpening, !leads(host_ns)),
        ];
        let outweighs =
            |&(why, differs): &(Blind, bool)| differs && self.unseen_ns(why) > total(parts);
        doubts.into_iter().find(outweighs).map(|(why, _)| why)
    }
}
