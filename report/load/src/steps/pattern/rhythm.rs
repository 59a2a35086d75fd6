//! Repetition in a stretch of launches.
//!
//! An anchor cuts the launches into turns, and it has a rhythm if neighbouring turns are alike. The rarer the anchor, the further out its loop.

use std::ops::Range;

use gpuprof_terms::order::Order;

use super::anchors::{Anchor, Census, Seen};
use super::bag::{Bag, order_kept};
use super::samples::{Sample, samples};
use super::sequence::Sequence;

pub const ALIKE: f64 = 0.8;
/// Turns with an inner loop of varying length have only their kinds of launches in common.
pub const SAME_KINDS: f64 = 0.9;
const SAME_ORDER: f64 = 0.6;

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
    /// Most turns have the launches of a neighbour, in its order.
    pub is_exact: bool,
    /// About how many kernels are in turns like a neighbour, and in turns much like one.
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
        let samples = samples(sequence, &at);
        let tried = samples.len();
        // Threads and streams shuffle every turn. Chance makes only some turns alike.
        let is_symbol = matches!(anchor, Anchor::Symbol(_));
        let similar = samples.iter().filter(|own| own.likeness >= ALIKE).count();
        let is_shuffled = is_symbol && (similar * 10 >= tried * 7 || keeps_pace(&at));
        let is_alike = |own: &&Sample| {
            let in_order = own.order >= if is_symbol { SAME_ORDER } else { ALIKE };
            own.likeness >= ALIKE && (is_shuffled || in_order)
                || own.kinds >= SAME_KINDS && in_order
        };
        let alike = || samples.iter().filter(is_alike);
        let cover = |least: f64| {
            let own = alike().filter(|own| own.likeness >= least);
            own.map(|own| sequence.kernels(turn(own.index)))
                .sum::<usize>()
                * at.len()
                / tried
        };
        let (covered, closely_covered) = (cover(0.0), cover(ALIKE));
        let mut alike: Vec<usize> = alike().map(|own| own.index).collect();
        alike.order_by_key(|&index| (turn(index).len(), index));
        let (usual, long) = (
            turn(*alike.get(alike.len().saturating_sub(1) / 2)?),
            alike[alike.len() * 9 / 10],
        );
        let lengths = || alike.iter().map(|&index| turn(index).len());
        let near = lengths()
            .filter(|length| length.abs_diff(usual.len()) <= usual.len() / 8 + 1)
            .count();

        let is_regular = near * 10 >= alike.len() * 7;
        let is_exact = samples
            .iter()
            .filter(|own| own.likeness.min(own.order) >= 0.98)
            .count()
            * 2
            > tried;
        // One odd launch, or two threads that meet, make a pair that is in a few turns.
        let is_chance =
            !is_symbol && turns < 6 && !(is_regular && is_exact && covered * 3 >= span.len());
        (!is_chance && covered * 3 >= sequence.kernels(extent.clone())).then(|| Self {
            anchor,
            count: at.len(),
            long: turn(long.min(turns - 2)).start..turn(long.min(turns - 2) + 1).end,
            shortest: turn(alike[0]).len(),
            is_regular,
            is_exact,
            covered,
            closely_covered,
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
        let sides = [before, turn.end..span.end.min(turn.end + length)];
        let (order, around) = (
            order_kept(sequence, turn.clone(), &sides),
            sides.into_iter().flatten(),
        );
        let (own, around) = (
            Bag::of(sequence, turn.clone()),
            around.map(|at| sequence.symbol(at).whole),
        );
        let start = turn
            .start
            .min(span.end.saturating_sub(2 * length))
            .max(span.start);
        let share = own.share_in(&around.collect());
        let is_same = match anchor {
            Anchor::Symbol(_) => share >= 0.95 || share >= 0.9 && order >= SAME_ORDER,
            Anchor::Pair(..) | Anchor::Wait => {
                share >= 0.95 && order >= 0.9 && (own.kinds() >= 12 || order >= 1.0)
            }
        };
        (own.kinds() >= 8 && is_same).then(|| Self {
            anchor,
            count: 2,
            extent: turn.clone(),
            long: start..span.end.min(start + 2 * length),
            shortest: length - length / 20,
            is_regular: true,
            is_exact: order >= 0.98,
            covered: 2 * sequence.kernels(turn.clone()),
            closely_covered: 2 * sequence.kernels(turn.clone()),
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
        let (anchors, least) = (
            census.anchors(&span),
            sequence.kernels(span.clone()) as f64 * share,
        );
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
        others.retain(|(anchor, seen)| *anchor != self.anchor && seen.count >= self.count);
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
        let length = self.turn.len();
        let rivals = rivals.filter(|rival| sequence.kernels(rival.turn.clone()) * 8 >= length);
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

/// Each of many anchors is within a turn of where even turns would have it. By chance they drift further.
fn keeps_pace(at: &[u32]) -> bool {
    let mean = f64::from(at[at.len() - 1] - at[0]) / (at.len() - 1) as f64;
    let is_in_place =
        |(index, &own): (usize, &u32)| (f64::from(own - at[0]) - index as f64 * mean).abs() < mean;
    at.len() >= 16 && at.iter().enumerate().all(is_in_place)
}
