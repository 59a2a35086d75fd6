//! The live allocations, and the driver's rules for when each ends.
//!
//! A change is told after its call returns. So between one thread's free and its telling, another
//! thread may be given the same address and tell first. The new allocation then ends the old one, and
//! the late free is known by having begun before the allocation that it would end.

use std::collections::BTreeMap;

use gpuprof_record::{MemoryKind, MemoryPlace, MemorySite, MemorySiteId};
use rustc_hash::FxHashMap;

use crate::change::{Change, Key, Origin, Request};
use crate::ledger::{Ledger, Moment};

struct Block {
    site: MemorySiteId,
    bytes: u64,
    born_ns: u64,
    /// Stream-ordered and virtual memory outlive every context.
    context: Option<usize>,
    /// Virtual memory lives while it has either.
    references: u32,
    mappings: u32,
}

struct Mapping {
    handle: u64,
    born_ns: u64,
}

#[derive(Default)]
pub struct Holdings {
    pub ledger: Ledger,
    blocks: FxHashMap<Key, Block>,
    mappings: BTreeMap<u64, Mapping>,
    pools: FxHashMap<u64, MemoryPlace>,
}

impl Holdings {
    /// `time_ns` never falls.
    pub fn apply(&mut self, change: Change, origin: Origin, time_ns: u64) {
        let now = Moment {
            time_ns,
            in_window: origin.in_window,
        };
        match change {
            Change::Allocated(request, key) => self.allocate(request, key, origin, now),
            Change::Refused(request, status) => {
                let site = self.site(request, origin);
                self.ledger.refuse(site, request.bytes, status, now);
            }
            Change::Freed(key) => {
                let known = self.blocks.get_mut(&key);
                if let Some(block) = known.filter(|block| block.born_ns <= origin.start_ns) {
                    block.references = block.references.saturating_sub(1);
                    self.end_if_unused(key, now);
                }
            }
            Change::Retained { handle } => {
                if let Some(block) = self.blocks.get_mut(&Key::Handle(handle)) {
                    block.references = block.references.saturating_add(1);
                }
            }
            Change::Mapped { address, handle } => {
                // An imported handle is another process's memory.
                let is_own = (self.blocks.get_mut(&Key::Handle(handle)))
                    .map(|block| block.mappings += 1)
                    .is_some();
                self.unmap(address, now);
                if is_own {
                    let born_ns = time_ns;
                    self.mappings.insert(address, Mapping { handle, born_ns });
                }
            }
            Change::Unmapped { address, bytes } => {
                let covered = self.mappings.range(address..address.saturating_add(bytes));
                let older = covered.filter(|(_, mapping)| mapping.born_ns <= origin.start_ns);
                for address in Vec::from_iter(older.map(|(&address, _)| address)) {
                    self.unmap(address, now);
                }
            }
            Change::PoolAt { pool, place } => _ = self.pools.insert(pool, place),
            Change::ContextEnding => {
                let owned = |_: &Key, block: &mut Block| block.context == Some(origin.context);
                for (_, block) in self.blocks.extract_if(owned) {
                    self.ledger.leave_to_context(block.site, block.bytes, now);
                }
            }
            Change::Unsized | Change::ArrayMade => {}
        }
    }

    fn site(&mut self, request: Request, origin: Origin) -> MemorySiteId {
        let of_pool = request.pool.and_then(|pool| self.pools.get(&pool));
        self.ledger.site(MemorySite {
            place: of_pool.copied().unwrap_or(request.place),
            kind: request.kind,
            stack: origin.stack,
        })
    }

    fn allocate(&mut self, request: Request, key: Key, origin: Origin, now: Moment) {
        let is_of_context = !matches!(
            request.kind,
            MemoryKind::StreamOrdered | MemoryKind::Virtual
        );
        let site = self.site(request, origin);
        let block = Block {
            site,
            bytes: request.bytes,
            born_ns: now.time_ns,
            context: is_of_context.then_some(origin.context),
            references: 1,
            mappings: 0,
        };
        if let Some(old) = self.blocks.insert(key, block) {
            if old.mappings > 0 {
                (self.mappings).retain(|_, mapping| Key::Handle(mapping.handle) != key);
            }
            self.ledger.free(old.site, old.bytes, now);
        }
        self.ledger.allocate(site, request.bytes, now);
    }

    fn unmap(&mut self, address: u64, now: Moment) {
        let Some(key) = (self.mappings.remove(&address)).map(|it| Key::Handle(it.handle)) else {
            return;
        };
        if let Some(block) = self.blocks.get_mut(&key) {
            block.mappings = block.mappings.saturating_sub(1);
            self.end_if_unused(key, now);
        }
    }

    fn end_if_unused(&mut self, key: Key, now: Moment) {
        let is_unused = |block: &Block| block.references == 0 && block.mappings == 0;
        if self.blocks.get(&key).is_some_and(is_unused)
            && let Some(block) = self.blocks.remove(&key)
        {
            self.ledger.free(block.site, block.bytes, now);
        }
    }
}
