//! Gives communication kernels what NCCL or a trace said about them.

use gpuprof_model::{Operation, Shift, ThreadId};
use gpuprof_record::{Carrier, Collective, MessageSize};
use rustc_hash::FxHashMap;

use super::exchange::Exchange;
use crate::scan::Scan;

/// A launch call: its thread, its start on the profile's axis, and its correlation id.
pub type Launch = (ThreadId, u64, u32);

/// `exchanges` are in the order of their calls, and `launches` are sorted.
pub fn attach(exchanges: &mut [Exchange], launches: &[Launch], scan: &Scan, shift: Shift) {
    let mut names = FxHashMap::default();
    let mut kernels = Vec::new();
    for group in scan.collectives.chunk_by(|a, b| a.carrier == b.carrier) {
        let of_call = |correlation: u32| {
            let first = exchanges.partition_point(|it| it.correlation < correlation);
            (first..exchanges.len())
                .take_while(|&at| exchanges[at].correlation == correlation)
                .filter(|&at| exchanges[at].kind.kernel.is_some())
                .collect::<Vec<_>>()
        };
        kernels.clear();
        match group[0].carrier {
            Carrier::Launch { correlation } => kernels.extend(of_call(correlation)),
            Carrier::Calls {
                thread,
                start_ns,
                duration_ns,
            } => {
                let from = (thread, shift.apply(start_ns));
                let to = (thread, from.1.saturating_add(duration_ns));
                let first = launches.partition_point(|it| (it.0, it.1) < from);
                let inside = launches[first..].iter().take_while(|it| (it.0, it.1) <= to);
                kernels.extend(inside.flat_map(|it| of_call(it.2)));
            }
        }
        // Each communicator of a group gets a kernel, in the order of their first calls.
        if group.len() > 1 && group.len() != kernels.len() {
            continue;
        }
        let mut gpus: Vec<_> = kernels.iter().map(|&at| exchanges[at].gpu).collect();
        gpus.sort_unstable();
        gpus.dedup();
        for (index, &at) in kernels.iter().enumerate() {
            let (said, exchange) = (&group[index % group.len()], &mut exchanges[at]);
            if said.operation != Operation::Collective || !exchange.is_collective() {
                exchange.kind.operation = said.operation;
            }
            exchange.communicator = (said.communicator).map(|id| {
                let name = names.entry(id).or_insert_with(|| scan.tables.name(id));
                name.clone()
            });
            (exchange.kind.ranks, exchange.sequence) = (said.ranks, said.sequence);
            exchange.kind.bytes = match kernels.len() / group.len() {
                1 => bytes(said),
                // One thread drives several GPUs, and its calls for them were summed.
                many if many == gpus.len() => bytes(said).map(|bytes| bytes / many as u64),
                _ => None,
            };
        }
    }
}

fn bytes(collective: &Collective) -> Option<u64> {
    match collective.size? {
        MessageSize::Whole(bytes) => Some(bytes),
        MessageSize::PerRank(bytes) => bytes.checked_mul(collective.ranks?.into()),
    }
}
