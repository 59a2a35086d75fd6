//! Follows one thread through NCCL's ranges, and records the collectives that it issues.
//!
//! A collective's kernel is launched inside its own call, or inside the `ncclGroupEnd` that closes its group.

use gpuprof_process::{Guest, clock};
use gpuprof_record::{Carrier, Collective, MessageSize, Operation, ThreadId};

use crate::communicators::Communicators;
use crate::outlet::Outlet;
use crate::payload::Values;
use crate::text::Handle;

/// Of a group with more communicators than this, nothing is recorded.
const MAX_PENDING: usize = 64;

#[inline]
pub fn is_domain(domain: Handle) -> bool {
    domain.is_some_and(|name| *name == b"NCCL")
}

/// What has been issued on one communicator and not launched yet.
struct Pending {
    hash: Option<u64>,
    operation: Operation,
    sequence: Option<u64>,
    /// Of receives, and of all else.
    bytes: Option<[u64; 2]>,
}

#[derive(Default)]
pub struct Calls {
    groups: u32,
    /// How many of NCCL's ranges are open.
    depth: u32,
    /// When the outermost began.
    began_ns: u64,
    pending: Vec<Pending>,
}

/// A process's state, which the threads share.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub communicators: &'a Communicators,
    pub outlet: &'a Outlet,
}

impl Shared<'_> {
    /// Before 2.25 a size comes with nothing that ties it to the collectives, and a split tells none.
    fn told(self, guest: Guest, values: Values) {
        if let Some((hash, ranks)) = values.communicator.zip(values.ranks) {
            self.communicators.created(guest, hash, ranks);
        }
    }
}

impl Calls {
    #[inline(never)]
    pub fn push(&mut self, guest: Guest, shared: Shared, name: &[u8], values: Values) {
        if self.depth == 0 {
            self.began_ns = clock::now_ns();
        }
        self.depth = self.depth.saturating_add(1);
        match (name, Operation::of_call(name)) {
            (b"ncclGroupStart", _) => self.groups = self.groups.saturating_add(1),
            (b"ncclGroupEnd", _) => self.groups = self.groups.saturating_sub(1),
            // It ends the group, and launches nothing.
            (b"ncclGroupSimulateEnd", _) => {
                self.groups = self.groups.saturating_sub(1);
                self.pending.clear();
            }
            (_, Some(operation)) => self.issue(guest, shared, name, operation, values),
            _ => {}
        }
        shared.told(guest, values);
    }

    /// From 2.25, a call that creates a communicator has its payload at its end.
    #[inline(never)]
    pub fn pop(&mut self, guest: Guest, shared: Shared, thread: ThreadId, values: Values) {
        shared.told(guest, values);
        self.depth = self.depth.saturating_sub(1);
        if self.depth > 0 {
            return;
        }
        if self.groups == 0 && !self.pending.is_empty() {
            self.record(guest, shared, thread);
            self.pending.clear();
        }
    }

    fn issue(
        &mut self,
        guest: Guest,
        shared: Shared,
        name: &[u8],
        operation: Operation,
        values: Values,
    ) {
        let hash = values.communicator;
        let sequence = (operation != Operation::SendRecv)
            .then(|| shared.communicators.get(guest, hash).count_one());
        let bytes = values.bytes.map(|bytes| match name {
            b"ncclRecv" => [bytes, 0],
            _ => [0, bytes],
        });
        if let Some(group) = self.pending.iter_mut().find(|it| it.hash == hash) {
            let sum = |(a, b): ([u64; 2], [u64; 2])| [0, 1].map(|at| a[at].saturating_add(b[at]));
            group.bytes = group.bytes.zip(bytes).map(sum);
            group.sequence = group.sequence.or(sequence);
            if group.operation != operation {
                (group.operation, group.bytes) = (Operation::Collective, None);
            }
        } else if self.pending.len() <= MAX_PENDING {
            if self.pending.len() == self.pending.capacity() {
                guest.aside(|_| self.pending.reserve(4));
            }
            self.pending.push(Pending {
                hash,
                operation,
                sequence,
                bytes,
            });
        }
    }

    fn record(&self, guest: Guest, shared: Shared, thread: ThreadId) {
        use Operation::{AllGather, AllToAll, Gather, ReduceScatter, Scatter};
        let (start_ns, now_ns) = (self.began_ns, clock::now_ns());
        if self.pending.len() > MAX_PENDING || !shared.outlet.was_recording(start_ns, now_ns) {
            return;
        }
        for pending in &self.pending {
            let communicator = shared.communicators.get(guest, pending.hash);
            let name = communicator.name(guest, shared.outlet);
            let size = |[received, sent]: [u64; 2]| match pending.operation {
                AllGather | ReduceScatter | AllToAll | Gather | Scatter => {
                    MessageSize::PerRank(sent)
                }
                _ => MessageSize::Whole(sent.max(received)),
            };
            let collective = Collective {
                carrier: Carrier::Calls {
                    thread,
                    start_ns,
                    duration_ns: now_ns.saturating_sub(start_ns),
                },
                operation: pending.operation,
                communicator: name,
                ranks: communicator.ranks(),
                sequence: pending.sequence.filter(|_| name.is_some()),
                size: pending.bytes.map(size),
            };
            shared.outlet.collective(guest, collective);
        }
    }
}
