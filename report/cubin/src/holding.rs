//! How long accesses hold the way to memory, beyond what their opcodes show.
//!
//! A bank conflict or a scattered address makes one instruction take up to 32 passes. Two steps find
//! it. The time that the queue was full says how many passes are unexplained, and the waits around each
//! line say whose they are. Times are in samples: one issue sample stands for as many issues as one
//! stall sample does for cycles.

use super::kind::InstructionKind::{self, AsyncBarrier, Shuffle};
use super::pipe::Pipe;

/// Less may come from the error of the passes that opcodes are given.
const LEAST_SLOWDOWN: f64 = 1.5;
/// Old warps go first, so lines that hold the pipe equally long still differ by this much in their waits.
const TELLING_FACTOR: f64 = 4.0;
/// One for each lane.
const MOST_PASSES: f64 = 32.0;

pub(super) struct Access {
    pub kind: InstructionKind,
    pub pipe: Pipe,
    pub issues: f64,
    /// Of a flawless access of its width.
    pub passes: f64,
    pub mio_throttle: f64,
    pub lg_throttle: f64,
    pub awaited: f64,
}

impl Access {
    pub fn load(&self) -> f64 {
        self.issues * self.passes
    }

    pub fn can_be_slow(&self) -> bool {
        matches!(self.pipe, Pipe::Shared | Pipe::Global)
            && !matches!(self.kind, Shuffle | AsyncBarrier)
            && self.load() > 0.0
    }

    /// It has not held the pipe for longer than warps waited around it.
    fn most_extra(&self, wait_per_pass: f64) -> f64 {
        let waited = self.load() * wait_per_pass;
        match self.pipe {
            Pipe::Shared => waited.min(self.issues * (MOST_PASSES - self.passes).max(0.0)),
            // Memory that cannot keep up holds these for any time.
            _ => waited,
        }
    }

    fn throttle(&self, in_global_queue: bool) -> f64 {
        if in_global_queue {
            self.lg_throttle
        } else {
            self.mio_throttle
        }
    }
}

/// No more than `warps` can wait at once, so the queue was full for at least their samples over that.
pub(super) fn slowdown(
    accesses: &[Access],
    in_global_queue: bool,
    warps: u64,
    issue_samples: f64,
) -> Option<f64> {
    let queued: f64 = accesses
        .iter()
        .map(|access| access.throttle(in_global_queue))
        .sum();
    let needed: f64 = accesses.iter().map(Access::load).sum();
    let slowdown = queued / warps.max(1) as f64 / needed;
    let noise = 1.0 + 3.0 / issue_samples.sqrt();
    (slowdown.is_finite() && slowdown > LEAST_SLOWDOWN * noise).then_some(slowdown)
}

/// Cycles of waiting for each flawless pass of some accesses.
fn wait_per_pass(group: &[&Access], in_global_queue: bool) -> f64 {
    let per_pass = |part: fn(&Access) -> f64| {
        group.iter().map(|access| part(access)).sum::<f64>()
            / group.iter().map(|access| access.load()).sum::<f64>()
    };
    // A wait for global memory is mostly latency. Accesses that are slow there fill their own queue.
    if !in_global_queue && group[0].pipe == Pipe::Global {
        return per_pass(|access| access.lg_throttle);
    }
    // The first of a run waits for whatever other warps queued, and later ones for their own kind.
    let mut entering: Vec<_> = (group.iter())
        .map(|access| {
            (
                access.throttle(in_global_queue) / access.load(),
                access.issues,
            )
        })
        .collect();
    entering.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut quarter = entering.iter().map(|&(_, issues)| issues).sum::<f64>() / 4.0;
    let lower_quartile = entering.iter().find(|&&(_, issues)| {
        quarter -= issues;
        quarter <= 0.0
    });
    lower_quartile.map_or(0.0, |&(wait, _)| wait) + per_pass(|access| access.awaited)
}

/// For each access, its part of the unexplained passes and whether it is among the slowest.
/// `groups` hold the positions of accesses that behave alike.
pub(super) fn extra_passes(
    accesses: &[Access],
    groups: &[Vec<usize>],
    in_global_queue: bool,
    slowdown: f64,
) -> Vec<(f64, bool)> {
    let needed: f64 = accesses.iter().map(Access::load).sum();
    let mut left = needed * (slowdown - 1.0);
    let mut room = vec![0.0; accesses.len()];
    // Each group's wait, and whether it can account for much at all.
    let mut judged = Vec::new();
    for group in groups {
        let members: Vec<_> = group.iter().map(|&at| &accesses[at]).collect();
        let wait = wait_per_pass(&members, in_global_queue);
        group
            .iter()
            .for_each(|&at| room[at] = accesses[at].most_extra(wait));
        let most: f64 = group.iter().map(|&at| room[at]).sum();
        let load: f64 = members.iter().map(|access| access.load()).sum();
        judged.push((
            wait,
            most >= left / TELLING_FACTOR && load >= needed / MOST_PASSES,
        ));
    }
    let telling = judged.iter().filter(|&&(_, matters)| matters);
    let longest = telling.map(|&(wait, _)| wait).fold(0.0, f64::max);
    let mut claims = Vec::new();
    for (group, (wait, matters)) in groups
        .iter()
        .zip(judged)
        .filter(|(_, (wait, _))| *wait > 0.0)
    {
        let is_slow = matters && wait * TELLING_FACTOR >= longest;
        let wait = if is_slow { longest } else { wait };
        claims.extend(
            group
                .iter()
                .map(|&at| (at, wait * accesses[at].load(), is_slow)),
        );
    }
    // Those that reach their limit first pass the rest on.
    claims.sort_by(|a, b| (room[a.0] / a.1).total_cmp(&(room[b.0] / b.1)));
    let mut claimed: f64 = claims.iter().map(|&(_, claim, _)| claim).sum();
    let mut extra = vec![(0.0, false); accesses.len()];
    for (at, claim, is_slow) in claims {
        let part = (left * claim / claimed.max(claim)).min(room[at]);
        extra[at] = (part, is_slow);
        (left, claimed) = (left - part, claimed - claim);
    }
    extra
}
