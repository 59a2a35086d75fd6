//! Cuts a loop's launches into turns, each from the first launch of a step.

use std::ops::Range;

use super::bag::Bag;
use super::balance;
use super::piece::{Span, narrow};
use super::rhythm::Rhythm;
use super::rotation;
use super::sequence::{Called, Sequence};

pub struct Cutter<'a> {
    sequence: &'a Sequence,
    rhythm: &'a Rhythm,
    anchors: Vec<u32>,
    /// The launches of a usual step, and those of them before its anchor.
    length: usize,
    head: usize,
    /// The symbols that it begins and ends with.
    first: u32,
    last: u32,
    bag: Bag,
    signature: u64,
}

impl<'a> Cutter<'a> {
    pub fn new(
        sequence: &'a Sequence,
        called: Called,
        rhythm: &'a Rhythm,
        span: Range<usize>,
    ) -> Self {
        let (anchors, turn) = (
            rhythm.anchor.positions(sequence, span.clone()),
            rhythm.turn.clone(),
        );
        let head = rotation::head(sequence, called, rhythm, &anchors, &span);
        Self {
            sequence,
            rhythm,
            anchors,
            length: turn.len(),
            head,
            first: sequence.id(turn.end - head),
            last: sequence.id(turn.end - head - 1),
            bag: Bag::of(sequence, turn.clone()),
            signature: sequence.signature(turn),
        }
    }

    /// `part` was recorded without a break. A step that one of its ends cuts off is left out.
    pub fn turns(&self, part: Range<usize>) -> Vec<Span> {
        let before = |end: usize| self.anchors.partition_point(|&at| (at as usize) < end);
        let anchors = &self.anchors[before(part.start)..before(part.end)];
        let counts = [(part.len() + self.length / 2) / self.length, anchors.len()];
        let tiles = counts
            .into_iter()
            .find_map(|count| balance::filling(self.sequence, &part, count));
        // Any stretch of an inner loop holds the same launches, so with one of varying length that proves nothing.
        let may_shuffle = self.rhythm.is_regular || self.length <= 4 * self.bag.kinds();
        let shuffled =
            || may_shuffle.then(|| balance::shuffled(self.sequence, &part, anchors, self.head))?;
        if let Some(tiles) = tiles.or_else(shuffled) {
            return tiles.iter().map(narrow).collect();
        }
        let (Some(&first), Some(&last)) = (anchors.first(), anchors.last()) else {
            return Vec::new();
        };
        let mut starts: Vec<u32> = Vec::with_capacity(anchors.len() + 2);
        let start = self.first_start(part.start, first as usize);
        // The first step may lack an anchor that is the change from one step to the next.
        let earlier = start
            .and_then(|start| start.checked_sub(self.length))
            .filter(|&at| at >= part.start);
        let earlier = earlier.filter(|&at| self.is_usual(at..at + self.length));
        starts.extend(earlier.into_iter().chain(start).map(|at| at as u32));
        starts.extend(
            anchors
                .windows(2)
                .map(|pair| self.between(pair[0] as usize, pair[1] as usize) as u32),
        );
        if let Some(&start) = starts.last() {
            let like = starts
                .len()
                .checked_sub(2)
                .map(|at| starts[at] as usize..start as usize);
            let end = self.last_end(start as usize, last as usize, part.end, like);
            let later = end
                .map(|end| end + self.length)
                .filter(|&at| at <= part.end);
            let later = later.filter(|&at| self.is_usual(at - self.length..at));
            starts.extend(end.into_iter().chain(later).map(|at| at as u32));
        }
        starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    pub fn is_fragment(&self, span: Range<usize>) -> bool {
        span.len() < self.length && Bag::of(self.sequence, span).share_in(&self.bag) >= 0.95
    }

    fn is_usual(&self, span: Range<usize>) -> bool {
        self.sequence.signature(span) == self.signature
    }

    fn is_own(&self, at: usize) -> bool {
        self.bag.count(self.sequence.symbol(at).whole) > 0
    }

    fn first_start(&self, earliest: usize, anchor: usize) -> Option<usize> {
        let begins = |at: usize| self.sequence.id(at) == self.first;
        if self.head == 0 {
            return Some(anchor);
        }
        if !self.rhythm.is_regular {
            let own = (earliest..anchor).rev().take_while(|&at| self.is_own(at));
            if let Some(start) = own.filter(|&at| begins(at)).last() {
                return Some(start);
            }
        }
        if anchor - earliest < self.head {
            return (self.head - (anchor - earliest) <= self.length / 10).then_some(earliest);
        }
        let expected = anchor - self.head;
        // The anchor may also end other work, as sampling ends a prefill.
        let is_own = (expected..anchor).filter(|&at| self.is_own(at)).count() * 2 >= self.head;
        nearest(earliest..anchor + 1, expected, begins).or(is_own.then_some(expected))
    }

    /// The start of the step whose anchor is `anchor`.
    fn between(&self, before: usize, anchor: usize) -> usize {
        if self.head == 0 {
            return anchor;
        }
        let (within, from_anchor) = (before + 1..anchor + 1, self.head * 2 <= self.length);
        let expected = match from_anchor {
            true => anchor.saturating_sub(self.head).max(within.start),
            false => (before + self.length - self.head).min(anchor),
        };
        let (begins, ends) = (
            |at| self.sequence.id(at) == self.first,
            |at: usize| self.sequence.id(at - 1) == self.last,
        );
        let fits = |at| if from_anchor { begins(at) } else { ends(at) };
        if self.rhythm.is_regular && fits(expected) {
            return expected;
        }
        let found = nearest(within.clone(), expected, |at| begins(at) && ends(at));
        found
            .or_else(|| nearest(within, expected, fits))
            .unwrap_or(expected)
    }

    /// `like` is the step before.
    fn last_end(
        &self,
        start: usize,
        anchor: usize,
        latest: usize,
        like: Option<Range<usize>>,
    ) -> Option<usize> {
        let repeats = |like: &Range<usize>| {
            start + like.len() <= latest
                && self.sequence.signature(start..start + like.len())
                    == self.sequence.signature(like.clone())
        };
        let (end, ends) = (start + self.length, |at: usize| {
            self.sequence.id(at - 1) == self.last
        });
        let like_end = like
            .filter(repeats)
            .map(|like| start + like.len())
            .filter(|&end| end > anchor);
        if !self.rhythm.is_regular {
            let own = (anchor..latest)
                .take_while(|&at| self.is_own(at))
                .map(|at| at + 1);
            return own.filter(|&at| ends(at)).last().or(like_end);
        }
        let least = self.rhythm.shortest.min(self.length - self.length / 10);
        let within = (anchor + 1).max(start + least)..latest.min(end + self.length) + 1;
        let found = like_end.or_else(|| nearest(within, end, ends));
        let end = found.unwrap_or(end.min(latest)).max(anchor + 1);
        (end - start >= least || like_end.is_some()).then_some(end)
    }

    /// Of a turn that is much longer than `like`, the step at one of its ends and the rest.
    pub fn trimmed(
        &self,
        turn: Range<usize>,
        like: Range<usize>,
    ) -> Option<(Range<usize>, Range<usize>)> {
        let (sequence, length) = (self.sequence, like.len());
        if turn.len() < length + (length / 8).max(2) {
            return None;
        }
        let (early, late) = (turn.start + length, turn.end - length);
        let usual = Bag::of(sequence, like.clone());
        let is_step = |(step, rest): &(Range<usize>, Range<usize>)| {
            let has_ends = sequence.id(step.start) == sequence.id(like.start)
                && sequence.id(step.end - 1) == sequence.id(like.end - 1);
            // More turns of an inner loop are part of the step.
            let is_more = !self.rhythm.is_regular && rest.clone().all(|at| self.is_own(at));
            has_ends && !is_more && Bag::of(sequence, step.clone()).likeness(&usual) >= 0.95
        };
        [
            (turn.start..early, early..turn.end),
            (late..turn.end, turn.start..late),
        ]
        .into_iter()
        .find(is_step)
    }
}

fn nearest(within: Range<usize>, to: usize, fits: impl Fn(usize) -> bool) -> Option<usize> {
    let reach = to.abs_diff(within.start).max(to.abs_diff(within.end));
    let outward = (0..=reach).flat_map(|distance| [to.wrapping_sub(distance), to + distance]);
    outward
        .filter(|at| within.contains(at))
        .find(|&at| fits(at))
}
