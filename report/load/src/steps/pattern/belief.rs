//! Whether the loops that were found are the run's own, or a small part of something that is done once.

use std::collections::BTreeMap;
use std::ops::Range;

use gpuprof_terms::sum::{add, ratio};
use rustc_hash::FxHashSet;

use super::bag::Bag;
use super::hints::Hints;
use super::piece::{Piece, Source, wide};
use super::sequence::Sequence;
use super::turn::is_deep;

/// A neural network has at least this many kinds of kernels, and a pass through it this many launches.
const MODEL_KINDS: usize = 8;
const MODEL_KERNELS: usize = 20;

#[derive(Default)]
struct Side {
    kernels: u64,
    kernel_ns: u64,
    hints: Hints,
    kinds: FxHashSet<u32>,
    /// In the pieces that have a layer's kernel.
    model_ns: u64,
}

impl Side {
    fn is_model(&self) -> bool {
        self.hints.has(Hints::LAYER) && self.kinds.len() >= MODEL_KINDS
            || self.hints.has(Hints::PRODUCT) && self.kinds.len() >= 2 * MODEL_KINDS
    }
}

/// `phases` and `kernel_ns` are by piece.
pub fn is_mainly_loops(
    sequence: &Sequence,
    pieces: &[Piece],
    phases: &[Option<u16>],
    kernel_ns: &[u64],
) -> bool {
    let (mut steady, mut outside, mut has_turns) = (Side::default(), Side::default(), false);
    let (mut seen, mut steps, mut stretches) = (BTreeMap::new(), 0, 0);
    for (at, (piece, phase)) in pieces.iter().zip(phases).enumerate() {
        let span = wide(&piece.launches);
        if let Some(phase) = phase {
            has_turns |= piece.source != Source::Rest;
            seen.entry(phase).or_insert(span.clone());
            steps += 1;
            stretches += usize::from(at == 0 || phases[at - 1].is_none());
        } else if is_cut_off(sequence, pieces, phases, at) {
            continue;
        } else {
            let hints = sequence.hints(span.clone()).0;
            outside.hints = outside.hints | hints;
            outside.kinds.extend(span.clone().map(|at| sequence.id(at)));
            add(
                &mut outside.model_ns,
                kernel_ns[at] * u64::from(hints.has(Hints::LAYER)),
            );
        }
        let side = if phase.is_some() {
            &mut steady
        } else {
            &mut outside
        };
        add(&mut side.kernels, sequence.kernels(span) as u64);
        add(&mut side.kernel_ns, kernel_ns[at]);
    }
    let (of_time, of_kernels) = (
        ratio(
            steady.kernel_ns,
            steady.kernel_ns.saturating_add(outside.kernel_ns),
        ),
        ratio(steady.kernels, steady.kernels + outside.kernels),
    );
    let is_most = match outside.is_model() {
        // One pass of a model has loops of its own, such as an optimizer's over the weights.
        true => of_time >= 0.5 && of_kernels >= 0.75 || of_time >= 0.9 && stretches == 1,
        false => of_time >= 0.5 || of_kernels >= 0.5 && outside.model_ns <= steady.kernel_ns,
    };
    // Chance makes short runs of turns, here and there.
    let is_joined = stretches == 1 || steps >= 4 * stretches || of_kernels >= 0.85;
    has_turns && (is_most && is_joined || seen.into_values().any(|step| is_model(sequence, step)))
}

/// A part of a step, at an edge of the recording.
fn is_cut_off(sequence: &Sequence, pieces: &[Piece], phases: &[Option<u16>], at: usize) -> bool {
    let beside = match at {
        0 => 1,
        _ if at + 1 == pieces.len() => at - 1,
        _ => return false,
    };
    let bag = |at: usize| Bag::of(sequence, wide(&pieces[at].launches));
    phases.get(beside).is_some_and(Option::is_some) && bag(at).share_in(&bag(beside)) >= 0.95
}

fn is_model(sequence: &Sequence, step: Range<usize>) -> bool {
    let hints = sequence.hints(step.clone()).0;
    let has_ends =
        hints.has(Hints::MODEL_END | Hints::OPTIMIZER) && hints.has(Hints::LAYER | Hints::PRODUCT);
    sequence.kernels(step.clone()) >= MODEL_KERNELS && has_ends || is_deep(sequence, step)
}
