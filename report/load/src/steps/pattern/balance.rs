//! Steps that hold the same launches in an order that varies, so that no anchor keeps its place in them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::sequence::Sequence;

/// A place to cut is first tried on this many steps.
const TRIED_STEPS: usize = 32;

/// `count` steps of `length` launches, one after another from `start`.
#[derive(Clone, Copy)]
pub struct Tiles {
    pub start: usize,
    pub length: usize,
    pub count: usize,
}

impl Tiles {
    pub fn iter(self) -> impl Iterator<Item = Range<usize>> {
        (0..self.count)
            .map(move |at| self.start + at * self.length..self.start + (at + 1) * self.length)
    }
}

/// Where `count` equal steps fill all of `part`.
pub fn filling(sequence: &Sequence, part: &Range<usize>, count: usize) -> Option<Tiles> {
    let length = part.len().checked_div(count)?;
    let tiles = Tiles {
        start: part.start,
        length,
        count,
    };
    let signature = (count > 1 && length * count == part.len())
        .then(|| sequence.signature(part.start..part.start + length))?;
    tiles
        .iter()
        .all(|tile| sequence.signature(tile) == signature)
        .then_some(tiles)
}

/// Where steps that each hold just what the mean turn does reach over nearly all `anchors`, and few turns do.
/// A step is expected to begin `head` launches before its anchor.
pub fn shuffled(
    sequence: &Sequence,
    part: &Range<usize>,
    anchors: &[u32],
    head: usize,
) -> Option<Tiles> {
    let turns = || {
        anchors
            .windows(2)
            .map(|pair| pair[0] as usize..pair[1] as usize)
    };
    let signatures: Vec<u64> = turns()
        .take(32)
        .map(|turn| sequence.signature(turn))
        .collect();
    if signatures.len() < 2
        || signatures
            .windows(2)
            .filter(|pair| pair[0] == pair[1])
            .count()
            * 10
            >= (signatures.len() - 1) * 8
    {
        return None;
    }
    let (mut counts, count) = (FxHashMap::<u64, usize>::default(), anchors.len() - 1);
    turns()
        .flatten()
        .for_each(|at| *counts.entry(sequence.symbol(at).whole).or_default() += 1);
    let (length, mean) = counts
        .iter()
        .fold((0, 0_u64), |(length, sum), (whole, all)| {
            let each = (all + count / 2) / count;
            (
                length + each,
                sum.wrapping_add(whole.wrapping_mul(each as u64)),
            )
        });
    let (first, anchor) = (
        (anchors[0] as usize).saturating_sub(length).max(part.start),
        anchors[0] as usize,
    );
    let steps = ((part.end - first).checked_div(length)?)
        .saturating_sub(1)
        .min(TRIED_STEPS);
    let sums = (first..part.end.min(first + (steps + 1) * length)).scan(0_u64, |sum, at| {
        *sum = sum.wrapping_add(sequence.symbol(at).whole);
        Some(*sum)
    });
    let sums: Vec<u64> = [0].into_iter().chain(sums).collect();
    let is_mean = |at: usize| {
        sums.get(at + length)
            .is_some_and(|sum| sum.wrapping_sub(sums[at]) == mean)
    };
    let fits = |start: &usize| (0..steps.max(1)).all(|step| is_mean(start - first + step * length));
    let mut starts: Vec<usize> = (first..=anchor.max(first + length - 1))
        .filter(fits)
        .collect();
    starts.sort_unstable_by_key(|start| (start + head).abs_diff(anchor));
    let reach = |start: usize| {
        let mut tiles = Tiles {
            start,
            length,
            count: (part.end - start) / length,
        };
        tiles.count = tiles
            .iter()
            .take_while(|tile| sequence.signature(tile.clone()) == mean)
            .count();
        tiles
    };
    let mut tiles = starts.into_iter().take(4).map(reach);
    tiles.find(|tiles| {
        let rest = (tiles.start - part.start).max(part.end - tiles.start - tiles.count * length);
        // What is left may be a step that differs a little, whole or in two parts.
        let left = part.len() - tiles.count * length;
        let has_more = rest * 10 >= length * 9 || left.abs_diff(length) <= length / 10;
        let may_miss = if has_more {
            usize::from(anchors.len() >= 10)
        } else {
            2
        };
        tiles.count >= 2 && tiles.count + may_miss >= anchors.len()
    })
}
