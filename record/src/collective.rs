//! What a communication library or a trace says about its collectives.

use bincode::{Decode, Encode};

use crate::{NameId, ThreadId};

/// What the ranks do together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
pub enum Operation {
    AllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    Broadcast,
    Reduce,
    Gather,
    Scatter,
    Barrier,
    /// Sends, receives, puts and gets: only two ranks take part.
    SendRecv,
    /// All ranks of the communicator take part, in something else or in several things at once.
    Collective,
}

const NAMES: [(Operation, &str); 11] = [
    (Operation::AllReduce, "all-reduce"),
    (Operation::AllGather, "all-gather"),
    (Operation::ReduceScatter, "reduce-scatter"),
    (Operation::AllToAll, "all-to-all"),
    (Operation::Broadcast, "broadcast"),
    (Operation::Reduce, "reduce"),
    (Operation::Gather, "gather"),
    (Operation::Scatter, "scatter"),
    (Operation::Barrier, "barrier"),
    (Operation::SendRecv, "send-recv"),
    (Operation::Collective, "collective"),
];

impl Operation {
    /// Such as `all-reduce`.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|&(operation, _)| operation)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|operation| operation.name() == name)
    }

    /// Of a call such as `ncclAllReduce`, or PyTorch's `_allgather_base`. It allocates nothing.
    pub fn of_call(name: &[u8]) -> Option<Self> {
        const STEMS: [(Operation, &[u8]); 14] = [
            (Operation::AllReduce, b"allreduce"),
            (Operation::AllGather, b"allgather"),
            (Operation::ReduceScatter, b"reducescatter"),
            (Operation::AllToAll, b"alltoall"),
            (Operation::Broadcast, b"broadcast"),
            (Operation::Reduce, b"reduce"),
            (Operation::Gather, b"gather"),
            (Operation::Scatter, b"scatter"),
            (Operation::Barrier, b"barrier"),
            (Operation::SendRecv, b"send"),
            (Operation::SendRecv, b"recv"),
            (Operation::SendRecv, b"putsignal"),
            (Operation::SendRecv, b"signal"),
            (Operation::SendRecv, b"waitsignal"),
        ];
        let name = name.strip_prefix(b"nccl").unwrap_or(name);
        let letters = name.iter().filter(|byte| byte.is_ascii_alphabetic());
        let begins = |stem: &[u8]| {
            let start = letters.clone().take(stem.len());
            start.map(u8::to_ascii_lowercase).eq(stem.iter().copied())
        };
        let found = STEMS.iter().find(|(_, stem)| begins(stem));
        found.map(|&(operation, _)| operation)
    }
}

/// One collective, or those of one communicator that were issued as a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Collective {
    pub carrier: Carrier,
    pub operation: Operation,
    /// The same text on all its ranks: NCCL's hash, or the name of a process group.
    pub communicator: Option<NameId>,
    /// How many ranks the communicator has.
    pub ranks: Option<u32>,
    /// How many collectives the process had issued on the communicator before, recorded or not.
    /// Sends and receives have no number.
    pub sequence: Option<u64>,
    pub size: Option<MessageSize>,
}

/// Which kernels carry a collective out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Carrier {
    /// That of the call with this correlation id.
    Launch { correlation: u32 },
    /// The communication kernels that the thread launched in this time.
    Calls {
        thread: ThreadId,
        start_ns: u64,
        duration_ns: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum MessageSize {
    /// The bytes of the larger of this rank's input and output.
    Whole(u64),
    /// That, divided by the communicator's ranks, as NCCL counts an all-gather.
    PerRank(u64),
}

/// The user's word on what some kernels are, from `--communication`.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct KernelRule {
    /// `None` says that they compute.
    pub operation: Option<Operation>,
    /// A part of the name, in which `*` stands for any text.
    pub pattern: String,
}

#[cfg(test)]
mod tests {
    use super::Operation::{self, *};

    #[test]
    fn operations_are_known_by_their_names_and_their_calls() {
        assert!(Operation::all().all(|it| Operation::named(it.name()) == Some(it)));
        for (call, operation) in [
            ("ncclAlltoAll", Some(AllToAll)),
            ("ncclReduce", Some(Reduce)),
            ("_reduce_scatter_base", Some(ReduceScatter)),
            ("all_to_allv", Some(AllToAll)),
            ("ncclRecv", Some(SendRecv)),
            ("ncclCommInitRank", None),
            ("wait", None),
        ] {
            assert_eq!(Operation::of_call(call.as_bytes()), operation, "{call}");
        }
    }
}
