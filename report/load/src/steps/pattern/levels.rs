//! Which of several nested loops makes steps, if any does.
//!
//! The outer one does, unless all that it adds to the inner one is occasional work. A model's layers never do.

use std::ops::Range;

use super::anchors::Census;
use super::bag::Bag;
use super::hints::Hints;
use super::rhythm::Rhythm;
use super::sequence::Sequence;
use super::turn::Turn;

/// A loop with more turns is no model's layers.
const MOST_LAYERS: usize = 128;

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
        inner.count >= 3
            && inner.turn.len() * 10 <= outer.long.len() * if outer.is_regular { 3 } else { 4 }
    });
    for inner in inner.filter(is_shorter) {
        let inner = inner.refined(sequence, &census, outer.long.clone());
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
        // A chance anchor, which some steps lack, says nothing of what is within its turns.
        rejected.extend((inner.is_regular || inner.count >= 6).then_some(turn.bag));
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
    let all = sequence.kernels(outer.long.clone());
    let in_others: usize = rest().map(|symbol| symbol.kernels as usize).sum();
    let is_most = inner.covered * 2 >= all && in_others * 2 <= all;

    // Gradient accumulation.
    if only_in_rest(Hints::OPTIMIZER) || rest().any(|symbol| turn.shares_forward_with(symbol)) {
        return false;
    }
    if turn.some.has(Hints::OPTIMIZER) && skips_optimizer(turn, inner, outer) {
        return false;
    }
    // Epochs, and evaluation between training steps.
    if turn.some.has(Hints::OPTIMIZER) {
        return kinds > 1 && turn.some.has(Hints::PRODUCT | Hints::LAYER)
            || inner.covered * 5 >= all * 4 && in_others * 5 <= all;
    }
    if turn.some.has(Hints::DECODE) && turn.is_neural() && only_in_rest(Hints::INTERLUDE) {
        return is_most;
    }
    if rest_kinds > 0
        && (only_in_rest(Hints::INTERLUDE)
            || turn.all.has(Hints::STEP) && !in_rest.has(Hints::STEP))
    {
        return is_most && (turn.is_whole() || !turn.is_neural() || turn.is_pass());
    }
    if only_in_rest(Hints::MODEL_END) {
        return false;
    }
    if turn.is_neural() || turn.some.has(Hints::MODEL_END) {
        // An optimizer with no name of its own launches something for each weight.
        let more = outer
            .long
            .len()
            .saturating_sub(inner.count * inner.shortest)
            / 2;
        let updates = only_in_rest(Hints::UPDATE)
            || turn.some.has(Hints::BACKWARD)
                && (more >= 20
                    || rest_kinds > 0
                        && repeats <= 8
                        && !turn.some.has(Hints::UPDATE)
                        && !in_rest.has(Hints::DIAGNOSTIC))
                && !in_rest.has(Hints::LAYER | Hints::PRODUCT);
        let accumulates = outer.is_regular && repeats <= 64 && updates;
        let is_all = inner.covered * 10 >= all * 9;
        let is_step = || {
            turn.is_model()
                || turn.waits
                    && (turn.some.has(Hints::DECODE)
                        || !(outer.is_exact && in_rest.has(Hints::PRODUCT)))
                || (is_all || turn.waits) && turn.is_pass()
        };
        return !accumulates && is_most && is_step();
    }
    // A loop over a model's weights.
    if only_in_rest(Hints::LAYER) && in_rest.has(Hints::PRODUCT) && rest_kinds >= 4 * kinds {
        return false;
    }
    let is_by_chance = !outer.is_regular && outer.shortest * 2 < turn.span.len() * 5;
    let adds_little = match rest_kinds {
        0 => !outer.is_exact || outer.count < 3,
        1 => !outer.is_regular || kinds >= 3 || kinds == 2 && repeats >= 10,
        _ => kinds >= 3 * rest_kinds || kinds > 1 && repeats >= 50 && repeats > outer.count,
    };
    // An inner solver waits to learn whether it has converged, so its turns vary in number, though not wildly.
    let converges = turn.waits
        && !outer.is_regular
        && rest_kinds >= 2
        && outer.count >= 5
        && outer.shortest * 8 >= outer.long.len();
    let is_scheduled = turn.waits && outer.is_regular && (repeats >= 10 || kinds > rest_kinds);
    is_most
        && (only_in_rest(Hints::DIAGNOSTIC)
            || is_by_chance
            || outer.count <= 4 && repeats >= 30 && rest_kinds > 0
            || ((adds_little || is_scheduled) && !converges || turn.waits && turn.is_pass())
                && !only_in_rest(Hints::UPDATE))
}

/// Whether some turn of `inner` does all that the usual one does, but for its optimizer.
fn skips_optimizer(turn: &Turn, inner: &Rhythm, outer: &Rhythm) -> bool {
    let sequence = turn.sequence;
    let symbols = turn.span.clone().map(|at| sequence.symbol(at));
    let passes = symbols.filter(|symbol| !symbol.hints.has(Hints::OPTIMIZER));
    let passes: Bag = passes.map(|symbol| symbol.whole).collect();
    let at = inner.anchor.positions(sequence, outer.long.clone());
    let turns = at.windows(2).map(|pair| pair[0] as usize..pair[1] as usize);
    let skips = |span: &Range<usize>| {
        !sequence.hints(span.clone()).0.has(Hints::OPTIMIZER)
            && passes.share_in(&Bag::of(sequence, span.clone())) >= 0.9
    };
    turns.filter(skips).count() * 4 >= at.len()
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
    if rhythm.count > MOST_LAYERS || turn.is_model() || is_named_step && !turn.is_neural() {
        return false;
    }
    // A layer may wait too, as a mixture of experts does to learn where its tokens go.
    let (start, end) = (rhythm.extent.start, rhythm.extent.end);
    if turn.is_neural()
        && (turn.meets_model_end((0..start).rev()) || turn.meets_model_end(end..sequence.len()))
    {
        return true;
    }
    if turn.waits {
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
    // Servers replay all of a layer but its attention as a graph.
    let hints = || turn.span.clone().map(|at| sequence.symbol(at).hints);
    let is_piecewise = turn.some.has(Hints::GRAPH)
        && hints().any(|own| own.has(Hints::ATTENTION) && !own.has(Hints::GRAPH));
    let is_transformers = turn.some.has(Hints::ATTENTION)
        && turn.some.has(Hints::PRODUCT)
        && (turn.bag.kinds() >= 4 || is_piecewise);
    turn.is_neural() && (attached > 0 || is_transformers) && !turn.is_pass()
}
