//! The bounded lock-free queues from the CUDA side to the writer, and what travels in them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crossbeam_queue::{ArrayQueue, SegQueue};
use gpuprof_record::snapshot::{Launched, Snapshot};
use gpuprof_record::{
    CallKind, CubinCrc, Module, NameId, PcBatch, RangeId, Shape, StackId, ThreadId,
};

use crate::order::{Order, Place};

/// Threads are dealt out over this many queues, so that they seldom share a cache line.
pub const LANES: usize = 8;
/// Most programs launch from one or two threads, whose lanes are the longest.
const LANE_CALLS: [usize; LANES] = [
    64 << 10,
    32 << 10,
    16 << 10,
    16 << 10,
    16 << 10,
    16 << 10,
    16 << 10,
    16 << 10,
];
/// How much GPU data may wait for the writer.
const BULK_BYTES: usize = 16 << 20;

/// A driver call that has returned.
#[derive(Clone, Copy)]
pub struct CallEvent {
    pub start_ns: u64,
    pub end_ns: u64,
    pub correlation: u32,
    pub thread: ThreadId,
    pub api: NameId,
    pub kind: CallKind,
    pub succeeded: bool,
    /// Code was loaded during the call, as it is by the first launch of a lazily loaded kernel.
    pub loaded_code: bool,
    pub stack: Option<StackId>,
    pub range: Option<RangeId>,
    /// For a launch, the cubin that its function handle came from.
    pub build: Option<CubinCrc>,
    pub launch: Option<(Launched, Place)>,
}

/// What a thread's lane carries.
#[derive(Clone, Copy)]
pub enum Passage {
    Call(CallEvent),
    Order(Order),
}

pub type Lane = ArrayQueue<Passage>;

/// One activity record. A kernel's shape has no build yet.
#[derive(Clone, Copy)]
pub struct GpuWork {
    pub shape: Shape,
    pub start_ns: u64,
    pub end_ns: u64,
    pub correlation: u32,
    /// 0 outside a graph.
    pub graph_node: u64,
    pub symbol: SymbolHash,
}

/// Stands for a mangled name, so that the names of all kernels of all modules need not be kept.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolHash(u64);

impl SymbolHash {
    pub fn of(symbol: &[u8]) -> Self {
        Self(std::hash::BuildHasher::hash_one(
            &rustc_hash::FxBuildHasher,
            symbol,
        ))
    }
}

/// A checksum that several cubins can share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Alias(u32);

impl Alias {
    pub fn of(checksum: CubinCrc) -> Self {
        Self(checksum.0 as u32)
    }
}

/// What the writer needs to know about a sampled instruction, beyond what is stored.
#[derive(Clone, Copy)]
pub struct PcOrigin {
    pub symbol: SymbolHash,
    /// 0 unless kernels are serialized.
    pub correlation: u32,
}

pub struct LoadedModule {
    pub id: u32,
    pub time_ns: u64,
    pub module: Module,
    pub symbols: Vec<SymbolHash>,
    pub aliases: Vec<Alias>,
    /// Empty unless it may be sampled.
    pub cubin: Vec<u8>,
}

pub enum Event {
    /// It has no launches yet.
    Snapshot(Box<Snapshot>),
    Work(Vec<GpuWork>),
    Samples(PcBatch, Vec<PcOrigin>),
    ModuleLoaded(Box<LoadedModule>),
    ModuleUnloaded {
        id: u32,
        time_ns: u64,
    },
    NodeCaptured {
        node: u64,
        stack: StackId,
        range: Option<RangeId>,
    },
    NodeCloned {
        node: u64,
        original: u64,
    },
}

impl Event {
    fn bulk_bytes(&self) -> usize {
        match self {
            Self::Work(work) => size_of_val(&work[..]),
            Self::Samples(batch, _) => batch.pcs.len() * 128,
            _ => 0,
        }
    }
}

#[derive(Default)]
pub struct Queues {
    lanes: [OnceLock<Lane>; LANES],
    lost_passages: AtomicU64,
    events: SegQueue<Event>,
    bulk_bytes: AtomicUsize,
}

impl Queues {
    pub fn lane(&self, index: usize) -> &Lane {
        self.lanes[index % LANES].get_or_init(|| ArrayQueue::new(LANE_CALLS[index % LANES]))
    }

    /// A lane had no room.
    pub fn lose_passage(&self) {
        self.lost_passages.fetch_add(1, Relaxed);
    }

    pub fn lost_passages(&self) -> u64 {
        self.lost_passages.load(Relaxed)
    }

    /// The calls that are waiting now.
    pub fn take_calls(&self) -> impl Iterator<Item = Passage> {
        self.lanes
            .iter()
            .filter_map(OnceLock::get)
            .flat_map(|lane| (0..lane.len()).map_while(|_| lane.pop()))
    }

    /// Bulk data is sent only while this holds.
    pub fn has_room(&self) -> bool {
        self.bulk_bytes.load(Relaxed) < BULK_BYTES
    }

    pub fn send(&self, event: Event) {
        self.bulk_bytes.fetch_add(event.bulk_bytes(), Relaxed);
        self.events.push(event);
    }

    /// The events that are waiting now.
    pub fn take_events(&self) -> impl Iterator<Item = Event> {
        (0..self.events.len())
            .map_while(|_| self.events.pop())
            .inspect(|event| {
                self.bulk_bytes.fetch_sub(event.bulk_bytes(), Relaxed);
            })
    }
}
