//! How much some of a loop's turns resemble their neighbours.

use std::ops::Range;

use super::bag::{Bag, order_kept};
use super::sequence::Sequence;

/// These bound the work for one anchor, which keeps the whole linear.
const MOST_TURNS: usize = 64;
const MOST_LAUNCHES: usize = 100_000;

/// Each measure is from 0 to 1, and the better of the two neighbours'.
#[derive(Default)]
pub struct Sample {
    pub index: usize,
    pub likeness: f64,
    /// However often each kind of launch comes.
    pub kinds: f64,
    pub order: f64,
}

/// A turn lasts from one of the positions `at` to the next.
pub fn samples(sequence: &Sequence, at: &[u32]) -> Vec<Sample> {
    let (turns, mut samples, mut spent) = (at.len() - 1, Vec::new(), 0);
    let turn = |index: usize| at[index] as usize..at[index + 1] as usize;
    while samples.len() < turns.min(MOST_TURNS) && (spent < MOST_LAUNCHES || samples.len() < 3) {
        // A prime stride meets no pattern in the turns.
        let index = (samples.len() as u64 * 2_654_435_761 % turns as u64) as usize;
        let neighbours = [index + 1, index.wrapping_sub(1)].into_iter();
        let neighbours = neighbours.filter(|&other| other < turns).map(turn);
        let ids = |span: Range<usize>| span.map(|at| sequence.id(at));
        // Most loops repeat exactly, which needs no counting.
        if neighbours
            .clone()
            .any(|other| ids(other).eq(ids(turn(index))))
        {
            spent += turn(index).len();
            samples.push(Sample {
                index,
                likeness: 1.0,
                kinds: 1.0,
                order: 1.0,
            });
            continue;
        }
        let (own, mut best) = (
            Bag::of(sequence, turn(index)),
            Sample {
                index,
                ..Sample::default()
            },
        );
        for other in neighbours {
            let bag = Bag::of(sequence, other.clone());
            best.likeness = own.likeness(&bag).max(best.likeness);
            best.kinds = own.likeness_of_kinds(&bag).max(best.kinds);
            best.order = order_kept(sequence, turn(index), &[other]).max(best.order);
            spent += bag.size;
        }
        spent += own.size;
        samples.push(best);
    }
    samples
}
