//! Tells a rank that is always slow from one that is at times, and from slowness that moves.

use std::collections::BTreeMap;

use gpuprof_report_types::{LateCause, Slowness};
use gpuprof_terms::sum::{ratio, total};

use super::blame::{Blame, Judge};
use super::lateness::{Late, median};

/// The share of the time that one rank must cost, and that moving slowness or a single figure must.
const LEAST_FOR_ONE: f64 = 0.05;
const LEAST_OTHERWISE: f64 = 0.1;
/// Fewer steps than this show no habit.
const FEW_STEPS: usize = 3;
/// How many samples two ranks must differ by over a run.
pub const RUN_SAMPLES: u64 = 20;

#[derive(Clone, Debug)]
pub struct Straggler {
    pub slowness: Slowness,
    pub rank: Option<u32>,
    /// Others that are always late too; where the slowness moves, all that were ever last.
    pub also: Vec<u32>,
    /// In how many steps it was last, of how many. `None` where no single steps were compared.
    pub steps: Option<(u64, u64)>,
    /// It was last in fewer steps than it was late in, which are then what `steps` counts.
    pub takes_turns: bool,
    pub late_ns: u64,
    /// Of the group's time.
    pub share: f64,
    pub group_size: usize,
    pub blame: Blame,
    /// Where nothing tells who waited: its kernel time, and the mean of the others'.
    pub by_totals: Option<(u64, u64)>,
}

/// The ranks of one group, over some steps.
pub struct Comparison<'a> {
    pub ranks: &'a [u32],
    /// By member: what its totals say of time on the GPU.
    pub on_gpu: &'a dyn Fn(usize) -> Blame,
    pub judge: &'a Judge<'a>,
    /// What a sample stands for, where only a thread with no CPU goes without them.
    pub sample_ns: Option<u64>,
    pub steps: usize,
    pub time_ns: u64,
}

fn sum(steps: &[&Late]) -> u64 {
    total(steps.iter().map(|late| late.late_ns))
}

impl Comparison<'_> {
    /// The same launches that take longer are a slower GPU, whatever the run's totals say.
    pub fn blame(&self, steps: &[&Late]) -> Blame {
        let (on_host, on_gpu): (Vec<&Late>, Vec<&Late>) = steps.iter().partition(|it| it.on_host);
        if sum(&on_host) >= sum(&on_gpu) {
            return self.judge.on_host(on_host.into_iter());
        }
        let mut blame = (self.on_gpu)(on_gpu[0].member);
        if on_gpu.iter().any(|late| late.member != on_gpu[0].member) {
            (blame.kernel, blame.cause) = (None, LateCause::MoreWork);
        }
        let is_equal = |late: &&&Late| late.own.work == late.usual.work;
        if on_gpu.iter().filter(is_equal).count() * 2 > on_gpu.len() {
            blame.cause = LateCause::SlowerGpu;
        }
        blame
    }

    /// Whether the time went to waiting for a CPU, which says nothing of the program. On a crowded
    /// machine real work gets few samples too, but still far more than the other ranks have.
    fn lacked_cpu(&self, slowness: Slowness, blame: Blame, late_ns: u64) -> bool {
        let [own_ns, usual_ns] = blame.sampled_ns;
        let extra_ns = own_ns.saturating_sub(usual_ns);
        // Among a few chosen steps, the late rank has more samples by chance too.
        let (usual_ns, covering_ns) = match slowness {
            Slowness::Always => (usual_ns, late_ns / 3),
            _ => (usual_ns.saturating_mul(7), late_ns / 2),
        };
        let is_unseen = |sample_ns: u64| {
            let telling_ns = usual_ns.max(sample_ns.saturating_mul(RUN_SAMPLES));
            extra_ns < telling_ns.min(covering_ns)
        };
        blame.cause == LateCause::Host && self.sample_ns.is_some_and(is_unseen)
    }

    /// The rank that was last in most steps for want of a CPU, and in how many.
    pub fn starved(&self, late: &[Late]) -> Option<(u32, u64)> {
        let mut last: Vec<&Late> = late.iter().filter(|late| late.is_last).collect();
        last.sort_by_key(|late| late.member);
        let mut by_member = last.chunk_by(|a, b| a.member == b.member);
        let own =
            by_member.find(|own| own.len() >= FEW_STEPS && own.len() * 3 >= self.steps * 2)?;
        let matters = ratio(sum(own), self.time_ns) >= LEAST_FOR_ONE;
        (matters && self.lacked_cpu(Slowness::Always, self.blame(own), sum(own)))
            .then(|| (self.ranks[own[0].member], own.len() as u64))
    }

    fn straggler(&self, slowness: Slowness, steps: &[&Late], least: f64) -> Option<Straggler> {
        let share = ratio(sum(steps), self.time_ns).min(1.0);
        let blame = (share >= least).then(|| self.blame(steps))?;
        if self.lacked_cpu(slowness, blame, sum(steps)) {
            return None;
        }
        let last: Vec<&Late> = steps.iter().copied().filter(|it| it.is_last).collect();
        let takes_turns = last.len() * 2 < steps.len();
        let counted = if takes_turns { steps } else { &last };
        Some(Straggler {
            slowness,
            rank: (slowness != Slowness::Moves).then(|| self.ranks[steps[0].member]),
            also: Vec::new(),
            steps: Some((counted.len() as u64, self.steps as u64)),
            takes_turns,
            late_ns: median(counted.iter().map(|late| late.late_ns).collect()),
            share,
            group_size: self.ranks.len(),
            blame,
            by_totals: None,
        })
    }

    pub fn judge(&self, late: &[Late]) -> Option<Straggler> {
        let mut by_member: BTreeMap<usize, Vec<&Late>> = BTreeMap::new();
        for late in late {
            by_member.entry(late.member).or_default().push(late);
        }
        let least = match self.steps < FEW_STEPS {
            true => LEAST_OTHERWISE,
            false => LEAST_FOR_ONE,
        };
        let mut always: Vec<Straggler> = (by_member.values())
            .filter(|steps| steps.len() * 3 >= self.steps * 2)
            .filter_map(|steps| self.straggler(Slowness::Always, steps, least))
            .collect();
        always.sort_by(|a, b| b.share.total_cmp(&a.share));
        if let Some((worst, others)) = always.split_first() {
            let mut also: Vec<u32> = others.iter().filter_map(|it| it.rank).collect();
            also.sort_unstable();
            return Some(Straggler {
                also,
                ..worst.clone()
            });
        }
        let last: Vec<&Late> = late.iter().filter(|late| late.is_last).collect();
        by_member.retain(|_, steps| {
            steps.retain(|late| late.is_last);
            !steps.is_empty()
        });
        let worst = by_member.values().max_by_key(|steps| sum(steps))?;
        if ratio(sum(worst), sum(&last)) >= 2.0 / 3.0 {
            let least = if worst.len() > 1 {
                least
            } else {
                LEAST_OTHERWISE
            };
            return self.straggler(Slowness::Sometimes, worst, least);
        }
        let moves = self.straggler(Slowness::Moves, &last, LEAST_OTHERWISE)?;
        (last.len() >= FEW_STEPS).then(|| Straggler {
            also: by_member.keys().map(|&at| self.ranks[at]).collect(),
            ..moves
        })
    }
}
