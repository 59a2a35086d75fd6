//! Moves the blame for each stall from the instruction that waits to those that it waits for.

use std::collections::BTreeMap;

use gpuprof_cubin::{Blame, Filler, Function, MachineCode, Observed, Pipe, Queue, split_samples};
use gpuprof_model::{Code, Instruction, Kernel, Samples, Text, Wait};

use super::charges::{Charge, Charges};
use super::line_set::LineSet;

/// A throttled warp is `not_selected` in the cycles when its pipe has room and another warp gets it.
/// A half-rate pipe, at an H100's worst, gives twice as many of those as of the throttle.
const NOT_SELECTED_PER_THROTTLE: u64 = 2;

/// Stalls that are shared among the same instructions, by where they fell. Those with a line and those
/// without are kept apart, so that no sample leaves or enters the lines.
type Pools<'a> = BTreeMap<(Queue, &'a Text, bool), Vec<(u64, Option<usize>, Samples)>>;

/// `warps` is the most that an SM held.
pub fn find(
    kernel: &mut Kernel,
    function: &Function,
    mut code: MachineCode,
    warps: u64,
    lines: &mut LineSet,
) {
    let sampled = &kernel.instructions;
    code.weigh_by_issues(
        (sampled.iter()).map(|(&offset, own)| (offset, own.stalls.of("selected").count)),
    );
    let mut charges = Charges::new(function, &code, lines);
    let (mut pools, mut waits_for) = (Pools::new(), Vec::new());
    for (&offset, own) in sampled {
        let mut most: Option<(u64, u64)> = None;
        for (reason, &samples) in &own.stalls.0 {
            if let Some(queue) = queue_of(&code, offset, own, reason) {
                let pool = pools.entry((queue, reason, own.line.is_some()));
                pool.or_default().push((offset, own.line, samples));
                continue;
            }
            match code.blame(offset, reason, samples.count) {
                Blame::Causes(causes) => {
                    most = most.max(causes.iter().map(|one| (one.samples, one.offset)).max());
                    charges.awaited((offset, own.line), reason, samples, &causes);
                }
                other => charges.stay(
                    (offset, own.line),
                    reason,
                    samples,
                    other == Blame::NotFound,
                ),
            }
        }
        let is_much =
            |&(count, cause): &(u64, u64)| cause != offset && count > own.stalls.total().count / 4;
        waits_for.push(most.filter(is_much).map(|(_, cause)| cause));
    }
    let slowdown = share_pools(&code, sampled, warps, pools, &mut charges);
    let (causes, mix) = charges.finish();
    kernel.code = Some(Code {
        causes,
        mix,
        slowdown,
    });
    for ((&offset, own), awaited) in kernel.instructions.iter_mut().zip(waits_for) {
        (own.kind, own.waits_for) = (code.kind_at(offset), awaited);
    }
    kernel.causes_known = true;
}

fn queue_of(code: &MachineCode, offset: u64, own: &Instruction, reason: &str) -> Option<Queue> {
    if reason != "not_selected" {
        return code.queue_of(offset, reason);
    }
    code.kind_at(offset)?;
    let throttles = (own.stalls.0.iter())
        .filter_map(|(reason, samples)| Some((samples.count, code.queue_of(offset, reason)?)));
    let explains = |&(count, _): &(u64, Queue)| {
        count.saturating_mul(NOT_SELECTED_PER_THROTTLE) >= own.stalls.of(reason).count
    };
    Some(
        throttles
            .max()
            .filter(explains)
            .map_or(Queue::Issue, |(_, queue)| queue),
    )
}

/// Returns the slowdown of the way to shared memory, if shared accesses are to blame for it.
fn share_pools(
    code: &MachineCode,
    sampled: &BTreeMap<u64, Instruction>,
    warps: u64,
    pools: Pools,
    charges: &mut Charges,
) -> Option<f64> {
    let awaited = charges.awaited_counts();
    let observed = |offset| {
        let own = sampled.get(&offset);
        let count = |reason| own.map_or(0, |own| own.stalls.of(reason).count);
        Observed {
            is_sampled: own.is_some(),
            mio_throttle: count("mio_throttle"),
            lg_throttle: count("lg_throttle"),
            awaited: awaited.get(&offset).copied().unwrap_or(0),
        }
    };
    let mut fillings = BTreeMap::new();
    for ((queue, reason, has_line), stalled) in pools {
        let filling = fillings.entry(queue).or_insert_with(|| {
            code.filling(queue, warps, observed, |offset| charges.line_at(offset))
        });
        let mut fillers = filling.fillers.clone();
        fillers.retain(|filler| charges.line_at(filler.offset).is_some() == has_line);
        if fillers.is_empty() {
            for (offset, line, samples) in stalled {
                charges.stay((offset, line), reason, samples, true);
            }
            continue;
        }
        let pooled: Samples = stalled.iter().map(|&(.., samples)| samples).sum();
        let weights: Vec<_> = fillers.iter().map(|filler| filler.weight).collect();
        let is_throttle = &**reason != "not_selected";
        let how = if is_throttle {
            Charge::Queued
        } else {
            Charge::Passed
        };
        let mut by_line = BTreeMap::<_, u64>::new();
        for (filler, share) in fillers.iter().zip(split_samples(pooled.count, &weights)) {
            charges.shared(filler.offset, reason, pooled.part(share), how);
            if let Some(key) = charges
                .line_at(filler.offset)
                .zip(code.kind_at(filler.offset))
            {
                *by_line.entry(key).or_default() += share;
            }
        }
        if !is_throttle {
            continue;
        }
        if let Some(((line, kind), _)) = by_line
            .into_iter()
            .find(|&(_, share)| share > pooled.count / 2)
        {
            charges.note_behind(&stalled, |samples| Wait {
                line,
                kind,
                samples,
            });
        }
        let slow = fillers.iter().filter(|filler| filler.is_slow);
        charges.note_rivals(slow.map(|filler| filler.offset));
    }
    let filling = fillings.get(&Queue::LoadStore)?;
    let is_conflict =
        |filler: &Filler| filler.is_slow && code.pipe_at(filler.offset) == Some(Pipe::Shared);
    filling
        .slowdown
        .filter(|_| filling.fillers.iter().any(is_conflict))
}
