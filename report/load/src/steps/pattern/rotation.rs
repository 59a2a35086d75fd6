//! Where in its turn a loop begins. The launches alone repeat just as well from any point.

use std::ops::Range;

use super::hints::Hints;
use super::rhythm::Rhythm;
use super::sequence::{Called, Sequence};

/// How many launches of a step come before its anchor. `at` are the anchor's positions in `span`.
pub fn head(
    sequence: &Sequence,
    called: Called,
    rhythm: &Rhythm,
    at: &[u32],
    span: &Range<usize>,
) -> usize {
    let (turn, length) = (rhythm.turn.clone(), rhythm.turn.len());
    let turns = || at.windows(2).map(|pair| pair[0] as usize..pair[1] as usize);
    let is_usual = |other: &Range<usize>| {
        !rhythm.is_regular || other.len() <= 2 * length && length <= 2 * other.len()
    };
    let same = |&(a, b): &(usize, usize)| sequence.id(a) == sequence.id(b);

    // The repetition starts where the loop does, and ends where it does, unless the recording cut it.
    let from_start = turns().find(is_usual).map(|first| {
        let back = (span.start..first.start).rev().zip(first.clone().rev());
        back.take_while(same).count() % first.len()
    });
    let from_end = turns().rfind(is_usual).map(|last| {
        let tail = (last.end..span.end)
            .zip(last.clone())
            .take_while(same)
            .count();
        if tail * 2 <= length {
            length - tail
        } else {
            last.len() - tail
        }
    });
    // Where the launches are about a whole number of steps, their two ends nearly agree.
    let (before, after) = (
        at[0] as usize - span.start,
        span.end - at[at.len() - 1] as usize,
    );
    let is_whole =
        rhythm.is_regular && length >= 20 && (before + after).abs_diff(length) <= length / 10;
    let is_near = |head: usize| !is_whole || head.abs_diff(before) <= length / 10;
    if let Some(head) =
        from_start.filter(|&head| Some(head) == from_end && head < length && is_near(head))
    {
        return head;
    }

    // By offset in the turn: the reasons to begin a step there.
    let mut votes = vec![0; length];
    if is_whole {
        let heads = [before, length.saturating_sub(after)].map(|head| head.min(length - 1));
        for head in heads[0].min(heads[1])..=heads[0].max(heads[1]) {
            votes[(length - head) % length] += 10;
        }
    }
    for head in [from_start, from_end]
        .into_iter()
        .flatten()
        .filter(|&head| head < length)
    {
        votes[(length - head) % length] += 3;
    }
    // An inner loop of varying length, at the start of a step, hides where the repetition starts.
    if let Some(head) =
        from_end.filter(|&head| !rhythm.is_regular && head < length && from_start > Some(0))
    {
        votes[(length - head) % length] += 3;
    }
    let is_optimizer = |offset: usize| {
        sequence
            .symbol(turn.start + offset % length)
            .hints
            .has(Hints::OPTIMIZER)
    };
    let optimizers: Vec<usize> = (0..length).filter(|&offset| is_optimizer(offset)).collect();
    let next = optimizers
        .iter()
        .skip(1)
        .copied()
        .chain(optimizers.first().map(|first| first + length));
    if let Some((last, _)) = optimizers
        .iter()
        .zip(next)
        .max_by_key(|&(own, next)| next - own)
    {
        votes[(last + 1) % length] += 4;
    }
    let pause_ns = |offset: usize| {
        let at = if offset == 0 {
            turn.end
        } else {
            turn.start + offset
        };
        Some(called(at)?.saturating_sub(called(at - 1)?))
    };
    if let Some(offset) = (0..length).rev().max_by_key(|&offset| pause_ns(offset)) {
        votes[offset] += 2;
    }
    let pair = |offset: usize| {
        (
            sequence.id(turn.start + (offset + length - 1) % length),
            sequence.id(turn.start + offset),
        )
    };
    let mut pairs = rustc_hash::FxHashMap::<_, usize>::default();
    (0..length).for_each(|offset| *pairs.entry(pair(offset)).or_default() += 1);
    let follows_wait =
        |offset: usize| sequence.follows_wait(turn.start + (offset + length - 1) % length + 1);
    let has_few_waits = (0..length).filter(|&offset| follows_wait(offset)).count() <= 3;
    let score = |&offset: &usize| {
        // Only a pair that comes once can be found again in turns of other lengths.
        let can_be_found = rhythm.is_regular || pairs[&pair(offset)] == 1;
        let waited = has_few_waits && follows_wait(offset);
        (can_be_found, votes[offset] + 2 * usize::from(waited))
    };
    (length - (0..length).rev().max_by_key(score).unwrap_or(0)) % length
}
