//! What a driver call did to the process's memory.

use gpuprof_record::{MemoryKind, MemoryPlace, StackId};

/// What the driver knows an allocation by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Address(u64),
    Registered(u64),
    Handle(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub kind: MemoryKind,
    pub bytes: u64,
    /// The pool's place counts instead, where it is known.
    pub place: MemoryPlace,
    pub pool: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Allocated(Request, Key),
    Refused(Request, /** The driver's status. */ u32),
    Freed(Key),
    Retained {
        handle: u64,
    },
    Mapped {
        address: u64,
        handle: u64,
    },
    /// One call may cover several mappings.
    Unmapped {
        address: u64,
        bytes: u64,
    },
    PoolAt {
        pool: u64,
        place: MemoryPlace,
    },
    ContextEnding,
    /// An allocation of no known size.
    Unsized,
    ArrayMade,
}

/// The call that made a change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub start_ns: u64,
    pub context: usize,
    pub stack: Option<StackId>,
    pub in_window: bool,
}
