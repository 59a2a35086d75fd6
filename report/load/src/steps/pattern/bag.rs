//! Stretches of launches are compared by what they hold, since threads and streams shuffle their order.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sequence::Sequence;

#[derive(Clone, Default)]
pub struct Bag {
    counts: FxHashMap<u64, usize>,
    pub size: usize,
}

impl FromIterator<u64> for Bag {
    fn from_iter<I: IntoIterator<Item = u64>>(items: I) -> Self {
        let mut bag = Self::default();
        for item in items {
            *bag.counts.entry(item).or_default() += 1;
            bag.size += 1;
        }
        bag
    }
}

impl Bag {
    pub fn of(sequence: &Sequence, span: Range<usize>) -> Self {
        span.map(|at| sequence.symbol(at).whole).collect()
    }

    pub fn of_names(sequence: &Sequence, span: Range<usize>) -> Self {
        span.map(|at| sequence.symbol(at).name).collect()
    }

    pub fn kinds(&self) -> usize {
        self.counts.len()
    }

    pub fn count(&self, item: u64) -> usize {
        self.counts.get(&item).copied().unwrap_or(0)
    }

    fn common(&self, other: &Self) -> usize {
        (self.counts.iter())
            .map(|(&item, &count)| count.min(other.count(item)))
            .sum()
    }

    /// From 0 to 1: the part of both that they have in common.
    pub fn likeness(&self, other: &Self) -> f64 {
        2.0 * self.common(other) as f64 / (self.size + other.size).max(1) as f64
    }

    /// The same, however often each kind comes.
    pub fn likeness_of_kinds(&self, other: &Self) -> f64 {
        let common = self.counts.keys().filter(|&&item| other.count(item) > 0);
        2.0 * common.count() as f64 / (self.kinds() + other.kinds()).max(1) as f64
    }

    /// The part of it that `other` has too.
    pub fn share_in(&self, other: &Self) -> f64 {
        self.common(other) as f64 / self.size.max(1) as f64
    }
}

/// The part of the runs of three launches in `turn` that `others` have too. Each is read as a ring.
pub fn order_kept(sequence: &Sequence, turn: Range<usize>, others: &[Range<usize>]) -> f64 {
    let triples = |span: Range<usize>| {
        let (start, length) = (span.start, span.len());
        (0..length).map(move |at| [0, 1, 2].map(|ahead| sequence.id(start + (at + ahead) % length)))
    };
    let known: FxHashSet<_> = others.iter().cloned().flat_map(triples).collect();
    let kept = triples(turn.clone()).filter(|triple| known.contains(triple));
    kept.count() as f64 / turn.len().max(1) as f64
}
