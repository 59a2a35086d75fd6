//! Steps that hold the same launches in an order that varies, so that no anchor keeps its place in them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::sequence::Sequence;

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
pub fn shuffled(sequence: &Sequence, part: &Range<usize>, anchors: &[u32]) -> Option<Tiles> {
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
            >= signatures.len() * 8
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
    let starts = (anchors[0] as usize).saturating_sub(length).max(part.start)..=anchors[0] as usize;
    let starts = starts.take_while(|start| length > 0 && start + length <= part.end);
    let mut window = None;
    let is_mean = |&start: &usize| {
        let (left, entered) = (start.saturating_sub(1), start + length - 1);
        let slid = |sum: u64| {
            sum.wrapping_sub(sequence.symbol(left).whole)
                .wrapping_add(sequence.symbol(entered).whole)
        };
        window = Some(window.map_or_else(|| sequence.signature(start..start + length), slid));
        window == Some(mean)
    };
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
    starts
        .filter(is_mean)
        .take(16)
        .map(reach)
        .find(|tiles| tiles.count + 1 >= anchors.len())
}
