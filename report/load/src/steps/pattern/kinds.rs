//! Sorts pieces into kinds of steps, by what they launch and by how long their kernels run.
//!
//! The time that a step takes on the host plays no part, so a busy machine does not change the phases.

use std::cmp::Reverse;

use gpuprof_terms::order::Order;
use gpuprof_terms::sum::add;
use rustc_hash::FxHashMap;

use super::bag::Bag;
use super::hints::Hints;
use super::piece::{Piece, Source, wide};
use super::rhythm::{ALIKE, SAME_KINDS};
use super::sequence::Sequence;

const MOST_KINDS: usize = 64;
pub const NO_KIND: u32 = u32::MAX;

/// Pieces with the same launches.
struct Group {
    /// The position of the first.
    piece: usize,
    count: usize,
    /// The sum of the logarithms of their kernel times, which one slow piece hardly moves.
    log_ns: f64,
}

struct Kind {
    names: Bag,
    symbols: Bag,
    hints: Hints,
    source: Source,
    log_ns: f64,
    count: usize,
    /// The kind that it is a variant of.
    parent: Option<usize>,
}

/// Each piece's kind. `kernel_ns` is by piece.
pub fn sort(sequence: &Sequence, pieces: &[Piece], kernel_ns: &[u64]) -> Vec<u32> {
    let (mut groups, mut positions) = (Vec::<Group>::new(), FxHashMap::default());
    let group_of = |(at, piece): (usize, &Piece)| {
        let key = (
            sequence.signature(wide(&piece.launches)),
            name_of(piece.source),
            piece.source == Source::Rest,
        );
        let position = *positions.entry(key).or_insert_with(|| {
            groups.push(Group {
                piece: at,
                count: 0,
                log_ns: 0.0,
            });
            groups.len() - 1
        });
        groups[position].count += 1;
        groups[position].log_ns += (kernel_ns[at] as f64 + 1.0).ln();
        position as u32
    };
    let mut sorted: Vec<u32> = pieces.iter().enumerate().map(group_of).collect();

    let mut order: Vec<usize> = (0..groups.len()).collect();
    order.order_by_key(|&at| {
        (
            pieces[groups[at].piece].source == Source::Rest,
            Reverse(groups[at].count),
        )
    });
    let (mut kinds, mut kind_of) = (Vec::<Kind>::new(), vec![None; groups.len()]);
    for at in order {
        let (Group { count, log_ns, .. }, piece) = (&groups[at], &pieces[groups[at].piece]);
        let span = wide(&piece.launches);
        let own = Kind {
            names: Bag::of_names(sequence, span.clone()),
            symbols: Bag::of(sequence, span.clone()),
            hints: sequence.hints(span).0,
            source: piece.source,
            log_ns: log_ns / *count as f64,
            count: 0,
            parent: None,
        };
        let may_found = piece.source != Source::Rest
            || own
                .hints
                .has(Hints::PRODUCT | Hints::LAYER | Hints::INTERLUDE);
        kind_of[at] = (0..kinds.len())
            .find(|&known| own.is_like(&kinds[known], known == 0))
            .or_else(|| {
                (may_found && kinds.len() < MOST_KINDS).then(|| {
                    kinds.push(own);
                    kinds.len() - 1
                })
            });
        kind_of[at]
            .into_iter()
            .for_each(|kind| kinds[kind].count += count);
    }
    for at in 0..kinds.len() {
        let is_parent = |&other: &usize| {
            kinds[other].parent.is_none() && kinds[at].is_variant_of(&kinds[other])
        };
        kinds[at].parent = (0..at).find(is_parent);
    }
    for entry in &mut sorted {
        *entry = kind_of[*entry as usize]
            .map_or(NO_KIND, |kind| kinds[kind].parent.unwrap_or(kind) as u32);
    }
    let mut next = kinds.len() as u32;
    for kind in 0..kinds.len() as u32 {
        next += u32::from(split_by_size(&mut sorted, kernel_ns, kind, next));
    }
    sorted
}

fn name_of(source: Source) -> u8 {
    match source {
        Source::Mark { name, .. } => name,
        Source::Turn(_) | Source::Rest => 0,
    }
}

impl Kind {
    /// The most common kind is held to its time: a server's prefill launches nearly what its decode does.
    fn is_like(&self, known: &Self, is_main: bool) -> bool {
        let (likeness, is_as_long) = (
            self.names.likeness(&known.names),
            (self.log_ns - known.log_ns).abs() < 0.5,
        );
        let is_longer_or_shorter = self.source == known.source
            && self.symbols.likeness_of_kinds(&known.symbols) >= SAME_KINDS;
        name_of(self.source) == name_of(known.source)
            && match (self.source, known.source) {
                (Source::Rest, Source::Turn(_)) => likeness >= 1.0 && is_as_long,
                _ if likeness >= ALIKE && is_as_long => true,
                _ if self.names.size == known.names.size && is_main => false,
                _ => {
                    likeness >= ALIKE && !is_main
                        || is_longer_or_shorter && self.has_inner_loop_of(known)
                }
            }
    }

    /// They differ only in how often the same launches come.
    fn has_inner_loop_of(&self, other: &Self) -> bool {
        self.symbols.likeness_of_kinds(&other.symbols) >= 1.0
    }

    /// A step that now and then does more, or rarely something else.
    fn is_variant_of(&self, usual: &Self) -> bool {
        let is_marked = matches!(self.source, Source::Mark { .. });
        let is_near =
            is_marked || self.source == usual.source || self.names.size <= 2 * usual.names.size;
        let does_more = is_near
            && usual.symbols.share_in(&self.symbols) >= 0.95
            && !self.hints.has(Hints::INTERLUDE);
        let trains = self.hints.has(Hints::OPTIMIZER) && !usual.hints.has(Hints::OPTIMIZER);

        let is_rare = self.count < 3
            && usual.count >= 3
            && self.names.likeness(&usual.names) >= 0.9
            && (self.log_ns - usual.log_ns).abs() < 1.0;
        self.source != Source::Rest
            && name_of(self.source) == name_of(usual.source)
            && (does_more && self.count <= usual.count && (is_marked || !trains) || is_rare)
    }
}

/// The same launches on inputs of two sizes are two kinds, if each size lasts for a while or both are common.
/// The larger gets the number `new`. Whether there are two.
fn split_by_size(sorted: &mut [u32], kernel_ns: &[u64], kind: u32, new: u32) -> bool {
    // Four to each doubling.
    let size = |ns: u64| {
        (ns.max(4).ilog2() * 4) as usize + (ns.max(4) >> (ns.max(4).ilog2() - 2)) as usize % 4
    };
    let sizes = || {
        sorted
            .iter()
            .zip(kernel_ns)
            .filter(|(own, _)| **own == kind)
            .map(|(_, &ns)| size(ns))
    };
    let mut counts = [0_u64; 256];
    sizes().for_each(|size| add(&mut counts[size], 1));
    let all: u64 = counts.iter().sum();
    let common: Vec<usize> = (0..counts.len())
        .filter(|&size| counts[size] * 100 > all)
        .collect();
    let Some(gap) = common
        .windows(2)
        .max_by_key(|pair| pair[1] - pair[0])
        .filter(|pair| pair[1] - pair[0] >= 3)
    else {
        return false;
    };
    let least = gap[0].midpoint(gap[1]) + 1;
    let larger: u64 = counts[least..].iter().sum();
    let changes = sizes()
        .zip(sizes().skip(1))
        .filter(|&(a, b)| (a < least) != (b < least))
        .count() as u64;
    let fewer = larger.min(all - larger);
    let lasts = fewer >= 5 * changes.div_ceil(2).max(1) && fewer * 10 >= all;
    if !(lasts || fewer >= 8 && fewer * 8 >= all && gap[1] - gap[0] >= 6) {
        return false;
    }
    for (own, &ns) in sorted.iter_mut().zip(kernel_ns) {
        if *own == kind && size(ns) >= least {
            *own = new;
        }
    }
    true
}
