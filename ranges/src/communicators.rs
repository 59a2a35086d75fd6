//! NCCL's schemas and communicators, in tables that are read and counted in without a lock.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use gpuprof_process::{Aside, Guest};
use gpuprof_record::NameId;

use crate::outlet::Outlet;
use crate::payload::Layout;

const SCHEMAS: usize = 128;
const COMMUNICATORS: usize = 1024;
/// `NVTX_PAYLOAD_ENTRY_TYPE_SCHEMA_ID_DYNAMIC_START`.
const FIRST_CHOSEN_ID: u64 = 1 << 32;

#[derive(Default)]
pub struct Schemas {
    layouts: OnceLock<Box<[Registered]>>,
    taken: AtomicUsize,
    chosen: AtomicU64,
}

type Registered = OnceLock<(u64, Layout)>;

impl Schemas {
    /// For a schema that comes without an id.
    pub fn choose_id(&self) -> u64 {
        FIRST_CHOSEN_ID + self.chosen.fetch_add(1, Relaxed)
    }

    pub fn add(&self, _: Aside, id: u64, layout: Layout) {
        let layouts = (self.layouts).get_or_init(|| vec![OnceLock::new(); SCHEMAS].into());
        if let Some(place) = layouts.get(self.taken.fetch_add(1, Relaxed)) {
            place.set((id, layout)).ok();
        }
    }

    /// A process may hold two copies of NCCL, which give one id different layouts. Nothing tells
    /// their ranges apart, so that id is then not decoded.
    #[inline]
    pub fn get(&self, id: u64) -> Option<&Layout> {
        let taken = self.layouts.get()?.iter().take(self.taken.load(Relaxed));
        let mut found = taken.filter_map(OnceLock::get).filter(|it| it.0 == id);
        let (_, first) = found.next()?;
        found.all(|(_, other)| other == first).then_some(first)
    }
}

#[derive(Default)]
pub struct Communicator {
    /// 0 while the place is free.
    hash: AtomicU64,
    name: OnceLock<NameId>,
    /// 0 until it is known.
    ranks: AtomicU32,
    issued: AtomicU64,
}

/// How far a process has come on one communicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommunicatorCount {
    /// Equal on all its ranks. `None` stands for all those of an NCCL before 2.25 together.
    pub id: Option<u64>,
    /// Since the process began, whether a capture window was open or not. Sends and receives do
    /// not count, and one that is captured in a graph counts once.
    pub collectives: u64,
    pub ranks: Option<u32>,
}

#[derive(Default)]
pub struct Communicators {
    named: OnceLock<Box<[Communicator]>>,
    /// For collectives that name none, and those for which the table has no room.
    unnamed: Communicator,
}

impl Communicator {
    /// Gives the number of the collective.
    #[inline]
    pub fn count_one(&self) -> u64 {
        self.issued.fetch_add(1, Relaxed)
    }

    #[inline]
    pub fn ranks(&self) -> Option<u32> {
        Some(self.ranks.load(Relaxed)).filter(|&ranks| ranks > 0)
    }

    #[inline]
    pub fn name(&self, guest: Guest, outlet: &Outlet) -> Option<NameId> {
        let hash = Some(self.hash.load(Relaxed)).filter(|&hash| hash != 0)?;
        let define = |aside| {
            let id = outlet.name(aside, format!("{hash:#x}").as_bytes());
            self.name.set(id).ok();
            id
        };
        Some((self.name.get().copied()).unwrap_or_else(|| guest.aside(define)))
    }
}

impl Communicators {
    /// Gives it a place if it has none.
    #[inline]
    pub fn get(&self, guest: Guest, hash: Option<u64>) -> &Communicator {
        let Some(hash) = hash else {
            return &self.unnamed;
        };
        let allocate = || {
            (0..COMMUNICATORS)
                .map(|_| Communicator::default())
                .collect()
        };
        let table =
            (self.named.get()).unwrap_or_else(|| guest.aside(|_| self.named.get_or_init(allocate)));
        let first = hash as usize % COMMUNICATORS;
        let mut places = (first..first + COMMUNICATORS).map(|at| &table[at % COMMUNICATORS]);
        let claim = |place: &&Communicator| {
            let held = place.hash.compare_exchange(0, hash, Relaxed, Relaxed);
            held.err().is_none_or(|held| held == hash)
        };
        places.find(claim).unwrap_or(&self.unnamed)
    }

    pub fn created(&self, guest: Guest, hash: u64, ranks: u32) {
        let communicator = self.get(guest, Some(hash));
        if !std::ptr::eq(communicator, &self.unnamed) {
            communicator.ranks.store(ranks, Relaxed);
        }
    }

    /// Those that have had a collective.
    pub fn counts(&self) -> Vec<CommunicatorCount> {
        let all = self.named.get().into_iter().flatten();
        let counts = all.chain([&self.unnamed]).map(|it| CommunicatorCount {
            id: Some(it.hash.load(Relaxed)).filter(|&hash| hash != 0),
            collectives: it.issued.load(Relaxed),
            ranks: it.ranks(),
        });
        counts.filter(|count| count.collectives > 0).collect()
    }
}
