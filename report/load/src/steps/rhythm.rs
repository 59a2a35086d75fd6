//! Repetition in a stretch of launches.
//!
//! An anchor is something that happens once in each turn of a loop. It cuts the launches into turns, and
//! it has a rhythm if neighbouring turns are alike. The rarer the anchor, the further out its loop.

use std::cmp::Reverse;
use std::ops::Range;

use gpuprof_terms::order::Order;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bag::Bag;
use super::sequence::Sequence;

pub const ALIKE: f64 = 0.8;
/// Turns with an inner loop of varying length have only their kinds of launches in common.
pub const SAME_KINDS: f64 = 0.9;
/// These bound the work for one stretch, which keeps the whole linear.
const MOST_ANCHORS: usize = 48;
const SAMPLED_TURNS: usize = 64;
const SAMPLED_LAUNCHES: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Anchor {
    Symbol(u32),
    /// One symbol after another, for loops in which every symbol comes several times.
    Pair(u32, u32),
    Wait,
}

impl Anchor {
    pub fn positions(self, sequence: &Sequence, span: Range<usize>) -> Vec<u32> {
        let start = span.start;
        let is_at = |&at: &usize| match self {
            Self::Symbol(id) => sequence.id(at) == id,
            Self::Pair(before, id) => {
                at > start && sequence.id(at) == id && sequence.id(at - 1) == before
            }
            Self::Wait => sequence.follows_wait(at),
        };
        span.filter(is_at).map(|at| at as u32).collect()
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

#[derive(Clone, Debug)]
pub struct Rhythm {
    pub anchor: Anchor,
    pub count: usize,
    /// From its first anchor to its last.
    pub extent: Range<usize>,
    /// A usual turn, from one anchor to the next.
    pub turn: Range<usize>,
    /// A long turn and its neighbour, in which to look for an inner loop.
    pub long: Range<usize>,
    pub shortest: usize,
    /// Most turns have about the same number of launches.
    pub is_regular: bool,
    /// About how many launches are in turns like a neighbour, and in turns much like one.
    pub covered: usize,
    pub closely_covered: usize,
}

impl Rhythm {
    pub fn of(sequence: &Sequence, span: Range<usize>, anchor: Anchor) -> Option<Self> {
        let at = anchor.positions(sequence, span.clone());
        let turns = at.len().checked_sub(1).filter(|&turns| turns > 0)?;
        let turn = |index: usize| at[index] as usize..at[index + 1] as usize;
        let extent = turn(0).start..turn(turns - 1).end;
        if turns == 1 {
            return Self::of_two(sequence, span, anchor, extent);
        }
        let (mut alike, mut close, mut tried, mut spent) = (Vec::new(), 0, 0, 0);
        while tried < turns.min(SAMPLED_TURNS) && (spent < SAMPLED_LAUNCHES || tried < 3) {
            // A prime stride meets no pattern in the turns.
            let index = (tried as u64 * 2_654_435_761 % turns as u64) as usize;
            let own = Bag::of(sequence, turn(index));
            let neighbours = [index + 1, index.wrapping_sub(1)]
                .into_iter()
                .filter(|&other| other < turns);
            let mut best = (0.0, 0.0);
            for other in neighbours.map(|other| Bag::of(sequence, turn(other))) {
                best = (
                    own.likeness(&other).max(best.0),
                    own.likeness_of_kinds(&other).max(best.1),
                );
                spent += other.size;
            }
            close += if best.0 >= ALIKE { own.size } else { 0 };
            alike.extend((best.0 >= ALIKE || best.1 >= SAME_KINDS).then_some(index));
            (tried, spent) = (tried + 1, spent + own.size);
        }
        alike.order_by_key(|&index| (turn(index).len(), index));
        let (usual, long) = (
            turn(*alike.get(alike.len().saturating_sub(1) / 2)?),
            alike[alike.len() * 9 / 10],
        );
        let lengths = || alike.iter().map(|&index| turn(index).len());
        let near = lengths()
            .filter(|length| length.abs_diff(usual.len()) <= usual.len() / 8 + 1)
            .count();
        let covered = lengths().sum::<usize>() * at.len() / tried;
        (covered * 3 >= extent.len()).then(|| Self {
            anchor,
            count: at.len(),
            long: turn(long.min(turns - 2)).start..turn(long.min(turns - 2) + 1).end,
            shortest: turn(alike[0]).len(),
            is_regular: near * 10 >= alike.len() * 7,
            covered,
            closely_covered: close * at.len() / tried,
            turn: usual,
            extent,
        })
    }

    /// Two turns are believed only if they are large and nearly equal, and most of what there is.
    fn of_two(
        sequence: &Sequence,
        span: Range<usize>,
        anchor: Anchor,
        turn: Range<usize>,
    ) -> Option<Self> {
        let length = turn.len();
        if length < 20 || length * 10 < span.len() * 3 {
            return None;
        }
        let before = turn.start.saturating_sub(length).max(span.start)..turn.start;
        let around = before.chain(turn.end..span.end.min(turn.end + length));
        let (own, around) = (
            Bag::of(sequence, turn.clone()),
            around.map(|at| sequence.symbol(at).whole),
        );
        (own.kinds() >= 8 && own.share_in(&around.collect()) >= 0.95).then(|| Self {
            anchor,
            count: 2,
            extent: turn.clone(),
            long: turn.clone(),
            shortest: length - length / 20,
            is_regular: true,
            covered: 2 * length,
            closely_covered: 2 * length,
            turn,
        })
    }

    /// Those that cover at least `share` of `span`, the outermost first.
    pub fn all(
        sequence: &Sequence,
        census: &Census,
        span: Range<usize>,
        share: f64,
    ) -> impl Iterator<Item = Self> {
        let (anchors, least) = (census.anchors(&span), span.len() as f64 * share);
        let found = anchors
            .into_iter()
            .filter_map(move |anchor| Self::of(sequence, span.clone(), anchor));
        found.filter(move |rhythm| rhythm.covered as f64 >= least)
    }

    /// The same loop by its best anchor: this one may be missing from some turns, or from another kind of turn.
    pub fn refined(self, sequence: &Sequence, census: &Census, span: Range<usize>) -> Self {
        let in_turn = Census::of(sequence, self.turn.clone()).0;
        let once = in_turn
            .iter()
            .filter(|(anchor, seen)| seen.count == 1 && matches!(anchor, Anchor::Symbol(_)));
        let mut others: Vec<_> = once
            .filter_map(|(anchor, _)| Some((*anchor, *census.0.get(anchor)?)))
            .collect();
        others.retain(|(anchor, seen)| {
            *anchor != self.anchor && seen.count >= self.count && self.count > 2
        });
        others.sort_unstable_by_key(|&(anchor, seen)| (seen.count, seen.first, anchor));
        others.dedup_by_key(|(_, seen)| seen.count);
        let first = |rhythm: &Self| {
            (
                !matches!(rhythm.anchor, Anchor::Symbol(_)),
                rhythm.extent.start,
            )
        };
        let is_gain = |(_, seen): &(Anchor, Seen)| {
            seen.count > self.count || (false, seen.first) < first(&self)
        };
        others.retain(is_gain);
        let rivals = others
            .iter()
            .take(6)
            .filter_map(|&(anchor, _)| Self::of(sequence, span.clone(), anchor));
        rivals.fold(self, |best, rival| {
            match rival.closely_covered * 20 >= best.closely_covered * 19
                && rival.covered * 20 >= best.covered * 19
            {
                true => rival,
                false => best,
            }
        })
    }
}
