//! What a loop's usual turn is made of.

use std::ops::Range;

use super::anchors::Census;
use super::bag::Bag;
use super::hints::Hints;
use super::rhythm::Rhythm;
use super::sequence::{Sequence, Symbol};

/// Between an embedding and the first layer, as between the last layer and the loss.
const MODEL_END_LAUNCHES: usize = 32;

pub struct Turn<'a> {
    pub sequence: &'a Sequence,
    pub span: Range<usize>,
    pub bag: Bag,
    /// The hints of some of its launches, and of all.
    pub some: Hints,
    pub all: Hints,
    /// The host waits for the GPU in each turn.
    pub waits: bool,
}

impl<'a> Turn<'a> {
    pub fn of(sequence: &'a Sequence, rhythm: &Rhythm) -> Self {
        let span = rhythm.turn.clone();
        let (some, all) = sequence.hints(span.clone());
        // The next turn too, since one wait may be chance.
        let has_wait =
            |from: usize| (from + 1..=from + span.len()).any(|at| sequence.follows_wait(at));
        let other = if span.end < rhythm.extent.end {
            span.end
        } else {
            span.start.saturating_sub(span.len())
        };
        Self {
            bag: Bag::of(sequence, span.clone()),
            waits: has_wait(span.start) && (rhythm.count == 2 || has_wait(other)),
            sequence,
            span,
            some,
            all,
        }
    }

    pub fn is_neural(&self) -> bool {
        self.some.has(Hints::LAYER)
            && (self.bag.kinds() > 1 || !self.some.has(Hints::GRAPH) && self.all.has(Hints::LAYER))
    }

    /// It has layers of its own.
    pub fn is_pass(&self) -> bool {
        let (sequence, span) = (self.sequence, self.span.clone());
        let census = Census::of(sequence, span.clone());
        let is_layer =
            |inner: Rhythm| inner.count >= 3 && Bag::of(sequence, inner.turn).kinds() >= 3;
        Rhythm::all(sequence, &census, span, 0.25).any(is_layer)
    }

    /// It does what few layers do.
    pub fn is_whole(&self) -> bool {
        self.waits || self.is_model()
    }

    /// It does what no layer does.
    pub fn is_model(&self) -> bool {
        self.some.has(Hints::OPTIMIZER | Hints::MODEL_END)
            || self.all.has(Hints::GRAPH) && self.span.len() == 1
            || is_deep(self.sequence, self.span.clone())
    }

    /// Whether a model begins or ends in the first other launches along `positions`.
    pub fn meets_model_end(&self, positions: impl Iterator<Item = usize>) -> bool {
        let near = positions
            .take(2 * self.span.len() + MODEL_END_LAUNCHES)
            .map(|at| self.sequence.symbol(at));
        let others = near.filter(|symbol| self.bag.count(symbol.whole) == 0);
        others
            .take(MODEL_END_LAUNCHES)
            .any(|symbol| symbol.hints.has(Hints::MODEL_END))
    }

    /// By their stacks, the turn is one line of a `forward` and `other` is another line of the same.
    pub fn shares_forward_with(&self, other: &Symbol) -> bool {
        let own = self.sequence.symbol(self.span.start).forward;
        matches!((own, other.forward), (Some(own), Some(other)) if own.0 == other.0 && own.1 != other.1)
            && self
                .span
                .clone()
                .all(|at| self.sequence.symbol(at).forward == own)
    }

    /// The first other work along `positions`, if the host went on to it with no wait.
    pub fn neighbour(&self, positions: impl Iterator<Item = (usize, usize)>) -> Option<&'a Symbol> {
        let near = positions.take(2 * self.span.len() + 1);
        let mut joined =
            near.take_while(|&(_, edge)| self.waits || !self.sequence.follows_wait(edge));
        let other = joined.find(|&(at, _)| self.bag.count(self.sequence.symbol(at).whole) == 0);
        other.map(|(at, _)| self.sequence.symbol(at))
    }
}

/// It has too many layers with attention to be a block of a model.
pub fn is_deep(sequence: &Sequence, span: Range<usize>) -> bool {
    let is_layer = |inner: Rhythm| {
        let hints = sequence.hints(inner.turn).0;
        inner.count >= 8 && hints.has(Hints::ATTENTION) && hints.has(Hints::PRODUCT)
    };
    sequence.hints(span.clone()).0.has(Hints::ATTENTION)
        && Rhythm::all(sequence, &Census::of(sequence, span.clone()), span, 0.5).any(is_layer)
}
