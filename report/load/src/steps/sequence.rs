//! The launches as a string of symbols, in which loops are looked for.

use std::ops::Range;

use gpuprof_record::{CallKind, Direction, Work};
use rustc_hash::{FxHashMap, FxHashSet};

use super::hints::Hints;
use super::launches::Launches;
use super::origins::{Origin, Origins, hash};
use crate::idle::{LaneKind, Trace};
use crate::scan::Scan;

/// With more streams than this they come from a pool, and say nothing of a launch's place in a step.
const MOST_STREAMS: usize = 16;

/// What launches have in common that are taken to be the same one of a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Symbol {
    /// Stands for the kernel's name, or for those of a graph.
    pub name: u64,
    /// Stands for all of it.
    pub whole: u64,
    pub hints: Hints,
    /// See [`Origin::forward`].
    pub forward: Option<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Names,
    /// Streams and stacks too. Grids are never part of a symbol: they change with the input.
    Places,
}

pub struct Sequence {
    /// A position in `symbols`, doubled, and one more if the host waited for the GPU or copied just before.
    tokens: Vec<u32>,
    pub symbols: Vec<Symbol>,
}

impl Sequence {
    pub fn of(
        scan: &Scan,
        trace: &Trace,
        launches: &Launches,
        origins: &mut Origins,
        detail: Detail,
    ) -> Self {
        let by_slot = slot_symbols(scan, trace, origins, detail);
        let (mut symbols, mut ids) = (Vec::new(), FxHashMap::default());
        let mut intern = |symbol: Symbol| {
            *ids.entry(symbol.whole).or_insert_with(|| {
                symbols.push(symbol);
                symbols.len() as u32 - 1
            })
        };
        let slot_ids: Vec<u32> = by_slot.iter().map(|&symbol| intern(symbol)).collect();
        let mut waits = waits(scan, trace).into_iter().peekable();
        let token = |launch: usize| {
            let first = launches.first(launch);
            let id = match first.lane.key.in_graph {
                false => slot_ids[first.made.slot as usize],
                true => {
                    let nodes = launches.kernels(launch..launch + 1);
                    intern(graph(nodes.map(|node| &by_slot[node.made.slot as usize])))
                }
            };
            let passed =
                std::iter::from_fn(|| waits.next_if(|&wait| wait < first.made.correlation));
            id * 2 + u32::from(passed.count() > 0)
        };
        let tokens = (0..launches.len()).map(token).collect();
        Self { tokens, symbols }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    #[inline]
    pub fn id(&self, at: usize) -> u32 {
        self.tokens[at] / 2
    }

    #[inline]
    pub fn symbol(&self, at: usize) -> &Symbol {
        &self.symbols[self.id(at) as usize]
    }

    /// Whether a sync, or a copy to or from the host, came between this launch and the one before.
    #[inline]
    pub fn follows_wait(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| token % 2 == 1)
    }

    /// Equal for stretches with the same symbols, in any order.
    #[inline]
    pub fn signature(&self, span: Range<usize>) -> u64 {
        span.fold(0, |sum, at| sum.wrapping_add(self.symbol(at).whole))
    }

    /// The hints that some launch has, and those that all have.
    pub fn hints(&self, span: Range<usize>) -> (Hints, Hints) {
        let each = span.map(|at| (self.symbol(at).hints, self.symbol(at).hints));
        each.reduce(|a, b| (a.0 | b.0, a.1 & b.1))
            .unwrap_or_default()
    }
}

/// Nodes on parallel branches start in any order.
fn graph<'a>(nodes: impl Iterator<Item = &'a Symbol>) -> Symbol {
    let empty = Symbol {
        hints: Hints::GRAPH,
        ..Symbol::default()
    };
    nodes.fold(empty, |sum, node| Symbol {
        name: sum.name.wrapping_add(node.name),
        whole: sum.whole.wrapping_add(node.whole).wrapping_add(1),
        hints: sum.hints | node.hints,
        forward: node.forward,
    })
}

fn slot_symbols(scan: &Scan, trace: &Trace, origins: &mut Origins, detail: Detail) -> Vec<Symbol> {
    let kernels = || {
        scan.work
            .iter()
            .filter_map(|(&(_, site), slot)| match slot.shape.work {
                Work::Kernel(kernel) => {
                    let site = site.and_then(|site| scan.sites.get(&site));
                    Some((slot, kernel, site.and_then(|total| total.site.stack)))
                }
                _ => None,
            })
    };
    let (mut streams, mut counts) = (FxHashSet::default(), [0.0; 2]);
    for (slot, kernel, stack) in kernels() {
        streams.extend((!kernel.in_graph).then_some((slot.shape.device, slot.shape.stream)));
        counts[usize::from(stack.is_some())] += slot.durations.count as f64;
    }
    // With `--stack-every`, which launches have a stack is chance.
    let by_stack = detail == Detail::Places && counts[1] > counts[0];
    let by_stream = detail == Detail::Places && streams.len() <= MOST_STREAMS;
    let (mut symbols, mut names) = (
        vec![Symbol::default(); trace.slots.len()],
        FxHashMap::default(),
    );
    for (slot, kernel, stack) in kernels() {
        let (name, hints) = *names.entry(kernel.symbol).or_insert_with(|| {
            let text = scan.tables.name(kernel.symbol);
            (hash(&text), Hints::of_kernel(&text))
        });
        let origin = stack.map_or_else(Origin::default, |id| origins.of(id));
        let stream = (by_stream && !kernel.in_graph).then_some(slot.shape.stream);
        symbols[slot.index as usize] = Symbol {
            name,
            whole: hash((name, by_stack.then_some(origin.lines), stream)),
            hints: hints | origin.hints,
            forward: origin.forward,
        };
    }
    symbols
}

/// The correlation ids of syncs and of copies to or from the host, rising. Only threads that launch kernels count.
fn waits(scan: &Scan, trace: &Trace) -> Vec<u32> {
    let of_kind = |kind| trace.lanes.iter().filter(move |lane| lane.key.kind == kind);
    let launchers: FxHashSet<usize> = of_kind(LaneKind::Kernel)
        .filter_map(|lane| lane.key.thread)
        .collect();
    let calls = launchers
        .iter()
        .flat_map(|&thread| trace.threads[thread].calls.iter());
    let syncs = calls.filter(|(_, call)| trace.sites[call.site as usize].kind == CallKind::Sync);
    let mut waits: Vec<u32> = syncs.map(|(_, call)| call.correlation).collect();
    let mut crosses = vec![false; trace.slots.len()];
    for slot in scan.work.values() {
        crosses[slot.index as usize] = matches!(
            slot.shape.work,
            Work::Copy {
                direction: Direction::HostToDevice | Direction::DeviceToHost,
                ..
            }
        );
    }
    let own = of_kind(LaneKind::Copy)
        .filter(|lane| lane.key.thread.is_some_and(|at| launchers.contains(&at)));
    let copies = own.flat_map(|lane| lane.ops.iter());
    waits.extend(
        copies.filter_map(|(_, copy)| crosses[copy.slot as usize].then_some(copy.correlation)),
    );
    waits.sort_unstable();
    waits
}
