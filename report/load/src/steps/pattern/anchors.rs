//! What may happen once in each turn of a loop.

use std::cmp::Reverse;
use std::ops::Range;

use gpuprof_terms::order::Order;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sequence::Sequence;

/// Each one that is tried reads the launches once.
const MOST_ANCHORS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Anchor {
    Symbol(u32),
    /// One symbol after another, for loops in which every symbol comes several times.
    Pair(u32, u32),
    Wait,
}

impl Anchor {
    pub fn positions(self, sequence: &Sequence, span: Range<usize>) -> Vec<u32> {
        self.each(sequence, span).map(|at| at as u32).collect()
    }

    pub fn each(self, sequence: &Sequence, span: Range<usize>) -> impl Iterator<Item = usize> {
        let start = span.start;
        let is_at = move |&at: &usize| match self {
            Self::Symbol(id) => sequence.id(at) == id,
            Self::Pair(before, id) => {
                at > start && sequence.id(at) == id && sequence.id(at - 1) == before
            }
            Self::Wait => sequence.follows_wait(at),
        };
        span.filter(is_at)
    }
}

#[derive(Clone, Copy)]
pub struct Seen {
    pub count: usize,
    pub first: usize,
    last: usize,
}

pub struct Census(pub FxHashMap<Anchor, Seen>);

impl Census {
    pub fn of(sequence: &Sequence, span: Range<usize>) -> Self {
        let note = |seen: &mut Seen, own: Seen| {
            (seen.first, seen.last) = (seen.first.min(own.first), seen.last.max(own.last));
            seen.count += own.count;
        };
        let once = |at| Seen {
            count: 1,
            first: at,
            last: at,
        };
        // One look-up for each launch: all anchors follow from the pairs.
        let mut pairs = FxHashMap::<(u32, u32, bool), Seen>::default();
        for at in span.clone() {
            let before = sequence.id(if at > span.start { at - 1 } else { at });
            let key = (before, sequence.id(at), sequence.follows_wait(at));
            pairs
                .entry(key)
                .and_modify(|seen| note(seen, once(at)))
                .or_insert(once(at));
        }
        let mut all = FxHashMap::default();
        for ((before, id, waited), own) in pairs {
            let pair = (before != id).then_some(Anchor::Pair(before, id));
            for anchor in [
                Some(Anchor::Symbol(id)),
                pair,
                waited.then_some(Anchor::Wait),
            ]
            .into_iter()
            .flatten()
            {
                all.entry(anchor)
                    .and_modify(|seen| note(seen, own))
                    .or_insert(own);
            }
        }
        Self(all)
    }

    /// The longest turns first, and one of all those that come as often and in the same part of `span`.
    pub fn anchors(&self, span: &Range<usize>) -> Vec<Anchor> {
        let is_spread =
            |seen: &Seen| seen.count > 1 && (seen.last - seen.first + 1) * 20 >= span.len();
        let mut all: Vec<_> = self.0.iter().filter(|(_, seen)| is_spread(seen)).collect();
        all.sort_unstable_by_key(|&(&anchor, seen)| {
            (!matches!(anchor, Anchor::Symbol(_)), seen.first, anchor)
        });
        let (mut groups, part) = (FxHashSet::default(), |at: usize| {
            (at - span.start) * 8 / span.len()
        });
        all.retain(|(_, seen)| groups.insert((seen.count, part(seen.first), part(seen.last))));
        all.order_by_key(|(_, seen)| Reverse((seen.last - seen.first) * 16 / (seen.count - 1)));
        // Chance makes many rare anchors, which must not crowd out the others.
        let stride = all.len().div_ceil(MOST_ANCHORS).max(1);
        let kept = all
            .iter()
            .enumerate()
            .filter(|(at, _)| *at < MOST_ANCHORS / 2 || at % stride == 0);
        kept.map(|(_, (anchor, _))| **anchor).collect()
    }
}
