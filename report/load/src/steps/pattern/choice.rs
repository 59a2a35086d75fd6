//! Which kinds of steps matter enough to be phases.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, ratio, total};

use super::bag::Bag;
use super::belief::is_mainly_loops;
use super::hints::Hints;
use super::kinds::{self, NO_KIND};
use super::piece::{Piece, Source, wide};
use super::sequence::Sequence;

const MOST_PHASES: usize = 12;

#[derive(Default)]
struct Size {
    first: usize,
    pieces: usize,
    launches: u64,
    kernel_ns: u64,
}

/// Each piece's phase, numbered in time order; `None` for all where the run is not mainly loops. `kernel_ns` is
/// by piece.
pub fn phases(sequence: &Sequence, pieces: &[Piece], kernel_ns: &[u64]) -> Vec<Option<u16>> {
    let kinds = kinds::sort(sequence, pieces, kernel_ns);
    let mut sizes = BTreeMap::<u32, Size>::new();
    for (at, piece) in pieces.iter().enumerate() {
        let size = sizes.entry(kinds[at]).or_insert(Size {
            first: at,
            ..Size::default()
        });
        size.pieces += 1;
        size.launches += piece.launches.len() as u64;
        add(&mut size.kernel_ns, kernel_ns[at]);
    }
    let is_marked = pieces
        .iter()
        .any(|piece| matches!(piece.source, Source::Mark { .. }));
    let (all_launches, all_ns) = (
        total(sizes.values().map(|size| size.launches)),
        total(kernel_ns.iter().copied()),
    );
    let span = |size: &Size| wide(&pieces[size.first].launches);
    let most = sizes
        .iter()
        .filter(|(kind, size)| {
            **kind != NO_KIND && (span(size).len() >= 20 || size.launches * 10 >= all_launches)
        })
        .map(|(_, size)| size.pieces)
        .max()
        .unwrap_or(0);
    let matters = |size: &Size| {
        let (of_time, of_launches) = (
            ratio(size.kernel_ns, all_ns),
            ratio(size.launches, all_launches),
        );
        let is_rich = span(size).len() >= 3 && Bag::of(sequence, span(size)).kinds() >= 2;
        let is_enough = size.pieces >= 3 || size.pieces == 2 && most == 2 && span(size).len() >= 20;
        // Initializing a model's weights is a loop too, over one small kernel.
        is_enough
            && (is_marked
                || of_time >= 0.1
                || of_launches >= 0.5
                || is_rich && of_time.max(of_launches) >= 0.02)
    };
    let mut chosen: Vec<(u32, &Size)> = sizes.iter().map(|(&kind, size)| (kind, size)).collect();
    chosen.retain(|&(kind, size)| kind != NO_KIND && matters(size));
    let warms_up = |size: &Size| sequence.hints(span(size)).1.has(Hints::WARM_UP);
    if !chosen.iter().all(|(_, size)| warms_up(size)) {
        chosen.retain(|(_, size)| !warms_up(size));
    }
    chosen.order_by_key(|(_, size)| Reverse(size.kernel_ns));
    chosen.truncate(MOST_PHASES);
    chosen.order_by_key(|(_, size)| size.first);
    let phase = |kind: &u32| {
        chosen
            .iter()
            .position(|(own, _)| own == kind)
            .map(|at| at as u16)
    };
    let mut phases: Vec<Option<u16>> = kinds.iter().map(phase).collect();
    if is_marked {
        adopt(&mut phases, pieces);
        return phases;
    }
    if !is_mainly_loops(sequence, pieces, &phases, kernel_ns) {
        phases.fill(None);
    }
    phases
}

/// What the program calls a step is one, however it differs. It joins the phase of the next step with that mark,
/// or else of the one before.
fn adopt(phases: &mut [Option<u16>], pieces: &[Piece]) {
    let name = |at: usize| match pieces[at].source {
        Source::Mark { name, .. } => name,
        Source::Turn(_) | Source::Rest => 0,
    };
    if phases.len() >= 2 && phases.iter().all(Option::is_none) {
        phases.fill(Some(0));
    }
    let count = phases.len();
    for backward in [true, false] {
        let mut known = BTreeMap::new();
        for at in (0..count).map(|at| if backward { count - 1 - at } else { at }) {
            phases[at] = phases[at].or_else(|| known.get(&name(at)).copied());
            known.extend(phases[at].map(|phase| (name(at), phase)));
        }
    }
}
