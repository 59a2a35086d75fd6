//! Finds the loops among launches that have no marks: the main one first, and then others in what that leaves.

use std::ops::Range;

use super::bag::Bag;
use super::cuts::Cutter;
use super::hints::Hints;
use super::levels::step_loop;
use super::piece::{Piece, Source, Span, narrow, wide};
use super::rhythm::{ALIKE, Rhythm};
use super::sequence::{Called, Sequence};

/// Each level reads the launches that are left once more.
const DEEPEST: usize = 6;
/// Fewer launches of one kernel in the midst of a loop are part of one of its steps.
const LEAST_LONE_TURNS: usize = 100;

/// A step takes more memory than a launch, so a loop of very short ones is not read to its end.
pub const MOST_PIECES: usize = 500_000;

/// In order, and they cover all launches up to [`MOST_PIECES`]. `breaks` are the first launches of later capture windows.
pub fn pieces(sequence: &Sequence, called: Called, breaks: &[usize]) -> Vec<Piece> {
    let mut finder = Finder {
        sequence,
        called,
        breaks,
        loops: 0,
        pieces: Vec::new(),
    };
    finder.search(0..sequence.len(), 0);
    finder.pieces
}

struct Finder<'a> {
    sequence: &'a Sequence,
    called: Called<'a>,
    breaks: &'a [usize],
    loops: u32,
    pieces: Vec<Piece>,
}

impl Finder<'_> {
    fn push(&mut self, span: Range<usize>, source: Source) {
        if !span.is_empty() && self.pieces.len() < MOST_PIECES {
            let launches = narrow(span);
            self.pieces.push(Piece { launches, source });
        }
    }

    fn search(&mut self, mut span: Range<usize>, depth: usize) {
        let is_worth = span.len() >= 3 && depth < DEEPEST && self.pieces.len() < MOST_PIECES;
        let Some(mut rhythm) = is_worth
            .then(|| step_loop(self.sequence, span.clone()))
            .flatten()
        else {
            return self.push(span, Source::Rest);
        };

        let mut anchors = rhythm.anchor.each(self.sequence, span.clone());
        if let Some(end) = (rhythm.count > MOST_PIECES)
            .then(|| anchors.nth(MOST_PIECES + 2))
            .flatten()
        {
            span.end = end;
            rhythm = Rhythm::of(self.sequence, span.clone(), rhythm.anchor).unwrap_or(rhythm);
        }
        let cutter = Cutter::new(self.sequence, self.called, &rhythm, span.clone());
        let source = Source::Turn(self.loops);
        self.loops += 1;
        let inside = self
            .breaks
            .iter()
            .copied()
            .filter(|&at| span.start < at && at < span.end);
        let mut start = span.start;
        for end in inside.chain([span.end]) {
            let turns = cutter.turns(start..end);
            self.pieces.reserve(turns.len() + 2);
            for (index, turn) in turns.iter().enumerate() {
                let own = self.step_in(&cutter, &turns, index, rhythm.turn.len());
                if start < own.start {
                    self.beside(&cutter, start..own.start, depth);
                }
                start = own.end.min(turn.end as usize);
                self.push(own, source);
            }
            self.beside(&cutter, start..end, depth);
            start = end;
        }
    }

    /// A part of a step, as at an edge of the recording, has loops that make no steps.
    fn beside(&mut self, cutter: &Cutter, span: Range<usize>, depth: usize) {
        match cutter.is_fragment(span.clone()) {
            true => self.push(span, Source::Rest),
            false => self.search(span, depth + 1),
        }
    }

    /// A turn, without work at one of its ends that is no part of a step.
    fn step_in(&self, cutter: &Cutter, turns: &[Span], index: usize, usual: usize) -> Range<usize> {
        let (sequence, turn) = (self.sequence, wide(&turns[index]));
        let near = [
            index.wrapping_sub(1),
            index + 1,
            index.wrapping_sub(2),
            index + 2,
        ];
        let mut near = near.into_iter().filter_map(|at| turns.get(at)).map(wide);
        let Some((step, rest)) = near.find_map(|like| cutter.trimmed(turn.clone(), like)) else {
            return turn;
        };
        let hints = sequence.hints(rest.clone()).0;
        let is_model = hints.has(Hints::PRODUCT | Hints::LAYER)
            && rest.len() * 8 >= usual
            && !hints.has(Hints::OPTIMIZER);
        let ends_phase = || {
            let next = turns
                .get(index + 1)
                .map(|next| Bag::of(sequence, wide(next)));
            next.is_some_and(|next| Bag::of(sequence, step.clone()).share_in(&next) < ALIKE)
        };
        let is_loop = || {
            step_loop(sequence, rest.clone()).is_some_and(|inner| {
                inner.count >= LEAST_LONE_TURNS || Bag::of(sequence, inner.turn).kinds() > 1
            })
        };
        match hints.has(Hints::INTERLUDE) || is_model || ends_phase() || is_loop() {
            true => step,
            false => turn,
        }
    }
}
