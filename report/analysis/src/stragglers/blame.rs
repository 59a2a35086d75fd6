//! What a late rank did that the others did not.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use gpuprof_model::{FrameId, KernelId, Profile, call_sites};
use gpuprof_report_types::LateCause;
use gpuprof_terms::sum::{add, total};

use super::lateness::Late;
use super::mix::Mix;

#[derive(Clone, Copy, Debug)]
pub struct Blame {
    pub cause: LateCause,
    pub frame: Option<FrameId>,
    /// With its time on the late rank, and on a usual one.
    pub kernel: Option<(KernelId, u64, u64)>,
    /// The time in the host samples of the late rank, and of a usual one.
    pub sampled_ns: [u64; 2],
}

pub struct Judge<'a> {
    profile: &'a Profile,
    sites: OnceCell<Vec<Option<FrameId>>>,
}

impl<'a> Judge<'a> {
    pub fn new(profile: &'a Profile) -> Self {
        let sites = OnceCell::new();
        Self { profile, sites }
    }

    /// By functions, since the lines of one may share its time.
    pub fn on_host<'b>(&self, steps: impl Iterator<Item = &'b Late<'b>>) -> Blame {
        let (profile, sites) = (
            self.profile,
            self.sites.get_or_init(|| call_sites(self.profile)),
        );
        let mut lines: BTreeMap<Option<FrameId>, [u64; 2]> = BTreeMap::new();
        for late in steps {
            for (side, split) in [late.own, late.usual].into_iter().enumerate() {
                for &(stack, ns) in &split.host {
                    add(
                        &mut lines.entry(sites[stack.index()]).or_default()[side],
                        ns,
                    );
                }
            }
        }
        let function = |frame: FrameId| (&profile[frame].function, &profile[frame].file);
        let excess = |[own, usual]: [u64; 2]| own.saturating_sub(usual);
        let mut functions = BTreeMap::new();
        for (frame, times) in lines
            .iter()
            .filter_map(|(it, times)| Some(((*it)?, *times)))
        {
            let (sums, heaviest) =
                (functions.entry(function(frame))).or_insert(([0; 2], (0, frame)));
            *sums = [0, 1].map(|side| total([sums[side], times[side]]));
            *heaviest = (excess(times), frame).max(*heaviest);
        }
        let sampled_ns = [0, 1].map(|side| total(lines.values().map(|it| it[side])));
        let extra_ns = excess(sampled_ns);
        let most = functions.into_values().max_by_key(|it| excess(it.0));
        let stands_out = |(times, _): &(_, _)| extra_ns > 0 && excess(*times) >= extra_ns / 3;
        Blame {
            cause: LateCause::Host,
            frame: most.filter(stands_out).map(|(_, (_, frame))| frame),
            kernel: None,
            sampled_ns,
        }
    }
}

/// From the two ranks' totals.
pub fn on_gpu(own: &Mix, usual: &Mix) -> Blame {
    Blame {
        cause: match own.is_slower_than(usual) {
            true => LateCause::SlowerGpu,
            false => LateCause::MoreWork,
        },
        frame: None,
        kernel: (own.longest_over(usual)).map(|id| (id, own.of(id).ns, usual.of(id).ns)),
        sampled_ns: [0; 2],
    }
}
