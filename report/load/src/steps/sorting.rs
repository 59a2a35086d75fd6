//! Sorts pieces into phases, by their launches and their kernels' times.

use gpuprof_terms::sum::{add, total};

use super::launches::Launches;
use super::pattern::{self, Hints, Piece, Sequence, Source, wide};

const LEAST_TURNS_BY_NAME: usize = 10;
const LEAST_LAUNCHES_BY_NAME: usize = 100;

/// Pieces with their phases, and for each phase a sum that stands for its kernels' names.
pub type Sorted = (Vec<Piece>, Vec<Option<u16>>, Vec<u64>);

/// `None` with no phase.
pub fn sorted(sequence: &Sequence, launches: &Launches, pieces: Vec<Piece>) -> Option<Sorted> {
    // A collective lasts as long as other ranks make it, which says nothing of the step.
    let time_ns = |piece: &Piece| {
        let mut times = [0, 0];
        for at in wide(&piece.launches) {
            let hints = sequence.symbol(at).hints;
            let waits = hints.has(Hints::COLLECTIVE) && !hints.has(Hints::GRAPH);
            let kernels = launches.kernels(at..at + 1);
            add(
                &mut times[usize::from(waits)],
                total(kernels.map(|kernel| kernel.span.end - kernel.span.start)),
            );
        }
        times.into_iter().find(|&ns| ns > 0).unwrap_or(0)
    };
    let kernel_ns: Vec<u64> = pieces.iter().map(time_ns).collect();
    let phases = pattern::phases(sequence, &pieces, &kernel_ns);
    let names = |phase| {
        let own = || {
            pieces
                .iter()
                .zip(&phases)
                .filter(move |(_, own)| **own == Some(phase))
        };
        let middle = own()
            .nth(own().count() / 2)
            .map_or(0..0, |(piece, _)| wide(&piece.launches));
        middle.fold(0, |sum: u64, at| sum.wrapping_add(sequence.symbol(at).name))
    };
    let names = (0..=*phases.iter().flatten().max()?).map(names).collect();
    Some((pieces, phases, names))
}

/// With names alone, the same kernel from several lines looks like a loop. It takes many turns, or large ones, to be one.
pub fn holds_by_name((pieces, phases, _): &Sorted) -> bool {
    let steps = pieces.iter().zip(phases);
    let turns = steps.filter(|(piece, phase)| piece.source != Source::Rest && phase.is_some());
    turns.clone().count() >= LEAST_TURNS_BY_NAME
        || turns
            .clone()
            .all(|(piece, _)| piece.launches.len() >= LEAST_LAUNCHES_BY_NAME)
}
