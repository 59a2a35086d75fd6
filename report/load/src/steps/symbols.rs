//! Spells launches as symbols.

use gpuprof_record::{CallKind, Direction, Work};
use rustc_hash::{FxHashMap, FxHashSet};

use super::launches::Launches;
use super::origins::{Origin, Origins, hash};
use super::pattern::{Hints, Sequence, Symbol, Token};
use crate::idle::{LaneKind, Trace};
use crate::scan::Scan;

/// With more streams than this they come from a pool, and say nothing of a launch's place in a step.
const MOST_STREAMS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Names,
    /// Streams and stacks too. Grids are never part of a symbol: they change with the input.
    Places,
}

pub fn sequence(
    scan: &Scan,
    trace: &Trace,
    launches: &Launches,
    origins: &mut Origins,
    detail: Detail,
) -> Sequence {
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
        let passed = std::iter::from_fn(|| waits.next_if(|&wait| wait < first.made.correlation));
        Token::new(id, passed.count() > 0)
    };
    let tokens = (0..launches.len()).map(token).collect();
    Sequence::new(tokens, symbols)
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
        kernels: sum.kernels.saturating_add(1),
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
            kernels: 1,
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
