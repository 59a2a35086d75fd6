//! Which of several nested loops makes steps, if any does.
//!
//! The outer one does, unless all that it adds to the inner one is occasional work. A model's layers never do.

use std::ops::Range;

use super::bag::Bag;
use super::hints::Hints;
use super::rhythm::{Census, Rhythm};
use super::sequence::{Sequence, Symbol};

/// A loop with more turns is no model's layers.
const MOST_LAYERS: usize = 128;

/// What a usual turn of a loop is made of.
struct Turn<'a> {
    sequence: &'a Sequence,
    span: Range<usize>,
    bag: Bag,
    some: Hints,
    all: Hints,
    waits: bool,
}

impl<'a> Turn<'a> {
    fn of(sequence: &'a Sequence, rhythm: &Rhythm) -> Self {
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

    fn is_neural(&self) -> bool {
        self.some.has(Hints::LAYER)
            && (self.bag.kinds() > 1 || !self.some.has(Hints::GRAPH) && self.all.has(Hints::LAYER))
    }

    /// It has layers of its own.
    fn is_pass(&self) -> bool {
        let (sequence, span) = (self.sequence, self.span.clone());
        let census = Census::of(sequence, span.clone());
        let is_layer =
            |inner: Rhythm| inner.count >= 3 && Bag::of(sequence, inner.turn).kinds() >= 3;
        Rhythm::all(sequence, &census, span, 0.25).any(is_layer)
    }

    /// It does what no layer does.
    fn is_whole(&self) -> bool {
        self.waits
            || self.some.has(Hints::OPTIMIZER | Hints::MODEL_END)
            || self.all.has(Hints::GRAPH) && self.span.len() == 1
    }

    /// By their stacks, the turn is one line of a `forward` and `other` is another line of the same.
    fn shares_forward_with(&self, other: &Symbol) -> bool {
        let own = self.sequence.symbol(self.span.start).forward;
        matches!((own, other.forward), (Some(own), Some(other)) if own.0 == other.0 && own.1 != other.1)
            && self
                .span
                .clone()
                .all(|at| self.sequence.symbol(at).forward == own)
    }

    /// The first other work along `positions`, if the host went on to it with no wait.
    fn neighbour(&self, positions: impl Iterator<Item = (usize, usize)>) -> Option<&'a Symbol> {
        let near = positions.take(2 * self.span.len() + 1);
        let mut joined =
            near.take_while(|&(_, edge)| self.waits || !self.sequence.follows_wait(edge));
        let other = joined.find(|&(at, _)| self.bag.count(self.sequence.symbol(at).whole) == 0);
        other.map(|(at, _)| self.sequence.symbol(at))
    }
}

/// The outermost loop of `span` that makes steps.
pub fn step_loop(sequence: &Sequence, span: Range<usize>) -> Option<Rhythm> {
    let (census, mut layers) = (Census::of(sequence, span.clone()), Vec::<Rhythm>::new());
    for mut rhythm in Rhythm::all(sequence, &census, span.clone(), 0.05) {
        let overlap = |other: &Rhythm| {
            (rhythm.extent.start.max(other.extent.start)..rhythm.extent.end.min(other.extent.end))
                .len()
        };
        let is_inside = |other: &Rhythm| {
            overlap(other) * 2 > rhythm.extent.len() && rhythm.turn.len() <= other.turn.len()
        };
        if layers.iter().any(is_inside) {
            continue;
        }
        rhythm = rhythm.refined(sequence, &census, span.clone());
        while let Some(inner) = inner_steps(sequence, &rhythm, &span) {
            rhythm = inner.refined(sequence, &census, span.clone());
        }
        let turn = Turn::of(sequence, &rhythm);
        if are_layers(&turn, &rhythm) {
            layers.push(rhythm);
        } else if rhythm.count >= 5 || turn.waits && rhythm.count >= 2 || turn.bag.kinds() >= 4 {
            return Some(rhythm);
        }
    }
    None
}

fn inner_steps(sequence: &Sequence, outer: &Rhythm, span: &Range<usize>) -> Option<Rhythm> {
    let census = Census::of(sequence, outer.long.clone());
    let inner = Rhythm::all(sequence, &census, outer.long.clone(), 0.15);
    let (mut rejected, is_shorter) = (Vec::<Bag>::new(), |inner: &Rhythm| {
        inner.count > 3 && inner.turn.len() * 10 <= outer.long.len() * 3
    });
    for inner in inner.filter(is_shorter) {
        let turn = Turn::of(sequence, &inner);
        // What lies within a loop that makes no steps makes none either.
        if rejected
            .iter()
            .any(|around| turn.bag.share_in(around) >= 0.9)
        {
            continue;
        }
        if is_occasional(&turn, &inner, outer) {
            let whole = Rhythm::of(sequence, span.clone(), inner.anchor);
            return whole.filter(|whole| whole.count > outer.count);
        }
        rejected.push(turn.bag);
    }
    None
}

/// Whether all that `outer` adds to the turns of `inner` is work between steps, or now and then within one.
fn is_occasional(turn: &Turn, inner: &Rhythm, outer: &Rhythm) -> bool {
    let sequence = turn.sequence;
    let rest = || {
        outer
            .long
            .clone()
            .map(|at| sequence.symbol(at))
            .filter(|symbol| turn.bag.count(symbol.whole) == 0)
    };
    let rest_kinds = rest().map(|symbol| symbol.whole).collect::<Bag>().kinds();
    let in_rest = rest().fold(Hints::default(), |all, symbol| all | symbol.hints);
    let only_in_rest = |hint| in_rest.has(hint) && !turn.some.has(hint);
    let (kinds, repeats) = (turn.bag.kinds(), inner.count / 2);
    let is_most = inner.covered * 2 >= outer.long.len();

    // Gradient accumulation.
    if only_in_rest(Hints::OPTIMIZER) || rest().any(|symbol| turn.shares_forward_with(symbol)) {
        return false;
    }
    // Epochs, and evaluation between training steps.
    if turn.some.has(Hints::OPTIMIZER) {
        return kinds > 1 && turn.some.has(Hints::PRODUCT | Hints::LAYER)
            || inner.covered * 5 >= outer.long.len() * 4;
    }
    if rest_kinds > 0
        && (only_in_rest(Hints::INTERLUDE)
            || turn.all.has(Hints::STEP) && !in_rest.has(Hints::STEP))
    {
        return is_most && (turn.is_whole() || !turn.is_neural() || turn.is_pass());
    }
    if turn.is_neural() || only_in_rest(Hints::MODEL_END) {
        let accumulates = outer.is_regular && repeats <= 64 && only_in_rest(Hints::UPDATE);
        return !accumulates && (turn.is_whole() || turn.is_pass());
    }
    let is_by_chance = !outer.is_regular && outer.shortest * 2 < turn.span.len() * 5;
    let adds_little = match rest_kinds {
        0 => !outer.is_regular || outer.count < 3,
        1 => !outer.is_regular || kinds >= 3 || kinds == 2 && repeats >= 10,
        _ => kinds >= 3 * rest_kinds || kinds > 1 && repeats >= 50 && repeats > outer.count,
    };
    // An inner solver waits to learn whether it has converged, so its turns vary in number.
    let is_scheduled = turn.waits && outer.is_regular && (repeats >= 10 || kinds > rest_kinds);
    is_most
        && (only_in_rest(Hints::DIAGNOSTIC)
            || is_by_chance
            || outer.count <= 4 && repeats >= 30 && rest_kinds > 0
            || turn.waits && turn.is_pass()
            || (adds_little || is_scheduled) && !only_in_rest(Hints::UPDATE))
}

fn are_layers(turn: &Turn, rhythm: &Rhythm) -> bool {
    let sequence = turn.sequence;
    let before = turn.neighbour((0..rhythm.extent.start).rev().map(|at| (at, at + 1)));
    let after = turn.neighbour((rhythm.extent.end + 1..sequence.len()).map(|at| (at, at)));
    let neighbours = || [before, after].into_iter().flatten();
    if neighbours().any(|symbol| turn.shares_forward_with(symbol)) {
        return true;
    }
    let is_named_step =
        turn.all.has(Hints::STEP) && !neighbours().any(|symbol| symbol.hints.has(Hints::STEP));
    if rhythm.count > MOST_LAYERS || turn.is_whole() || is_named_step && !turn.is_neural() {
        return false;
    }
    let attached = neighbours()
        .filter(|symbol| !symbol.hints.has(Hints::INPUT))
        .count();
    if neighbours().any(|symbol| symbol.hints.has(Hints::MODEL_END))
        || attached == 2 && turn.some.has(Hints::PRODUCT | Hints::LAYER)
    {
        return true;
    }
    let is_transformers =
        turn.some.has(Hints::ATTENTION) && turn.some.has(Hints::PRODUCT) && turn.bag.kinds() >= 4;
    turn.is_neural() && (attached > 0 || is_transformers) && !turn.is_pass()
}
