//! The times that grow when work that overlapped no longer does, although no kernel is slower.

use gpuprof_model::{Profile, Usage};
use gpuprof_terms::sum::{ratio, total};

use super::change::{Change, LEAST_NOISE, margin_of_mean_ns};
use super::kernels::KernelDiff;
use super::settings::{LEAST_KERNEL_SHARE, Settings};

/// Busy time may rest on this much more or less work than the totals do.
const MOST_MISMATCH: f64 = 0.01;

#[derive(Clone, Copy, Debug, Default)]
pub struct Overlap {
    /// Summed over GPUs. `None` where it is not known for the work that is compared.
    pub busy: Option<Change>,
    /// `None` likewise, or with no communication.
    pub exposed: Option<Change>,
}

fn usage_ns(profile: &Profile, of: fn(&Usage) -> u64) -> u64 {
    total(profile.gpus.iter().map(|gpu| of(&gpu.usage)))
}

/// Why a profile's busy time is not that of its totals.
pub fn obstacle(profile: &Profile) -> Option<&'static str> {
    let seen = ratio(
        usage_ns(profile, |usage| usage.kernel_sum_ns),
        profile.kernel_time_ns(),
    );
    match () {
        _ if profile.sampling.serialized => Some("--exact ran its kernels one at a time"),
        _ if seen < 1.0 - MOST_MISMATCH => {
            Some("a part of its work lies outside the observed time")
        }
        _ if seen > 1.0 + MOST_MISMATCH => Some("other work ran beside the part that was chosen"),
        _ => None,
    }
}

/// Whether there is any overlap to lose.
pub fn has_some(profile: &Profile) -> bool {
    let kernels_ns = usage_ns(profile, |usage| usage.kernel_ns);
    usage_ns(profile, |usage| usage.kernel_sum_ns) > kernels_ns.saturating_add(kernels_ns / 100)
}

pub fn compare(
    [old, new]: [&Profile; 2],
    gpu_time: Change,
    kernels: &[KernelDiff],
    settings: Settings,
) -> Overlap {
    if obstacle(old).or(obstacle(new)).is_some() {
        return Overlap::default();
    }
    let work_ns = total(old.work.iter().map(|work| work.durations.total_ns)) as f64;
    let scale = gpu_time.old_ns / work_ns;
    let busy_ns = [old, new].map(|profile| usage_ns(profile, Usage::busy_ns) as f64);
    // How much overlaps depends on the host's timing, which the kernels' own spread does not show.
    let wobble_ns = (wobble_ns(old) * scale).hypot(wobble_ns(new));
    let busy = Change {
        old_ns: busy_ns[0] * scale,
        new_ns: busy_ns[1],
        noise_ns: (gpu_time.noise_ns * busy_ns[0] / work_ns).max(wobble_ns),
    };

    let exposed_ns =
        [old, new].map(|profile| Some(profile.communication.as_ref()?.total.exposed_ns));
    let collectives = || kernels.iter().filter(|kernel| kernel.is_communication());
    let in_collectives = Change::of_totals(collectives().map(KernelDiff::totals), settings);
    let recorded_ns = total(
        collectives()
            .flat_map(|kernel| &kernel.old)
            .map(|side| side.launches.total_ns),
    );
    let scale = match recorded_ns {
        0 => scale,
        _ => in_collectives.old_ns / recorded_ns as f64,
    };
    let exposed = exposed_ns.iter().any(Option::is_some).then(|| Change {
        old_ns: exposed_ns[0].unwrap_or(0) as f64 * scale,
        new_ns: exposed_ns[1].unwrap_or(0) as f64,
        noise_ns: (in_collectives.noise_ns.max(wobble_ns)).max(busy.old_ns * LEAST_NOISE),
    });
    Overlap {
        busy: Some(busy),
        exposed,
    }
}

impl Overlap {
    /// Like a kernel, communication needs a share of the whole to fail a comparison by itself.
    pub fn significant_exposure(&self) -> Option<Change> {
        let least_ns = self.busy?.new_ns * LEAST_KERNEL_SHARE;
        self.exposed.filter(|exposed| exposed.new_ns >= least_ns)
    }
}

/// The margin of the busy time, from its spread over the steps.
fn wobble_ns(profile: &Profile) -> f64 {
    let margins = profile.steps.phases.iter().filter_map(|phase| {
        let busy = phase.floors?.busy;
        busy.deviation_ns()?;
        Some(margin_of_mean_ns(&busy, busy.timed().min(phase.steps)) * phase.summed_steps as f64)
    });
    margins.fold(0.0, f64::hypot)
}
