//! One thread's view of the ranges: its stacks, one for each domain, and the range that it is in.

use std::hash::BuildHasher;
use std::sync::Arc;

use gpuprof_process::{Aside, Guest, clock, threads};
use gpuprof_record::{RangeId, ThreadId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cache::Cache;
use crate::nccl;
use crate::open::{Label, OpenRange, Pushed, hold};
use crate::outlet::Trouble;
use crate::shared::Ranges;
use crate::text::Handle;

/// Ranges pushed deeper than this are counted for their levels, but not recorded.
const MAX_DEPTH: usize = 128;

/// What the current range was worked out from: the count of starts and ends, and the lender's serial.
type Basis = (u64, u64);

pub struct ThreadRanges {
    pub(crate) id: ThreadId,
    pushed: Arc<Pushed>,
    /// How many ranges are pushed, by the key of their domain.
    depths: FxHashMap<u64, u32>,
    current: Option<RangeId>,
    basis: Basis,
    /// The open started ranges that the thread was in at `basis`.
    started: Vec<OpenRange>,
    /// Room for the ranges that enclose a call, in the order in which they began.
    enclosing: Vec<(u64, Label)>,
    cache: Cache,
    pub(crate) nccl: nccl::Calls,
}

/// By its name, because a forked child may hold two handles for one domain.
#[inline]
fn key_of(domain: Handle) -> u64 {
    domain.map_or(0, |name| FxBuildHasher.hash_one(name))
}

/// Only growing it is done aside.
#[inline]
fn make_room<T>(guest: Guest, list: &mut Vec<T>) {
    if list.len() == list.capacity() {
        guest.aside(|_| list.reserve(1));
    }
}

impl ThreadRanges {
    /// For the calling thread. The ranges that it had open `before_fork` stay the parent's, but the
    /// child may pop them.
    pub fn new(aside: Aside, ranges: &Ranges, before_fork: Option<&Self>) -> Self {
        ranges.outlet.launcher.attach(aside);
        let (id, pushed) = (threads::current_id(), Arc::<Pushed>::default());
        if let Some(mut all) = hold(aside.into(), &ranges.threads) {
            all.insert(id, pushed.clone());
        }
        Self {
            id,
            pushed,
            depths: before_fork.map(|it| it.depths.clone()).unwrap_or_default(),
            current: None,
            basis: (0, 0),
            started: Vec::new(),
            enclosing: Vec::new(),
            cache: Cache::default(),
            nccl: nccl::Calls::default(),
        }
    }

    /// As the thread ends.
    pub fn end(self, aside: Aside, ranges: &Ranges) {
        if let Some(mut all) = hold(aside.into(), &ranges.threads) {
            all.remove(&self.id);
        }
        if let Some(mut pushed) = hold(aside.into(), &self.pushed) {
            ranges.outlet.cut(aside, pushed.iter_mut());
        }
    }

    /// The innermost range of a call. It is also in the ranges of `lender`: a thread that waits for
    /// this one, with a number other than 0 that changes when that thread has run.
    #[inline]
    pub fn current(
        &mut self,
        guest: Guest,
        ranges: &Ranges,
        lender: Option<(ThreadId, u64)>,
    ) -> Option<RangeId> {
        let basis = (ranges.started_changes(), lender.map_or(0, |it| it.1));
        if basis != self.basis {
            self.rebase(guest, ranges, lender.map(|it| it.0), basis);
        }
        self.current
    }

    #[inline(never)]
    fn rebase(&mut self, guest: Guest, ranges: &Ranges, lender: Option<ThreadId>, basis: Basis) {
        self.basis = basis;
        ranges.started_for(guest, [Some(self.id), lender], &mut self.started);
        self.work_out(guest, ranges, lender);
    }

    /// Nests all the ranges that the thread is in, in the order in which they began.
    fn work_out(&mut self, guest: Guest, ranges: &Ranges, lender: Option<ThreadId>) {
        let enclosing = &mut self.enclosing;
        enclosing.clear();
        if let Some(lender) = lender
            && let Some(all) = hold(guest, &ranges.threads)
            && let Some(borrowed) = all.get(&lender).and_then(|pushed| hold(guest, pushed))
        {
            merge(guest, enclosing, &borrowed);
        }
        merge(guest, enclosing, &self.started);
        if let Some(pushed) = hold(guest, &self.pushed) {
            merge(guest, enclosing, &pushed);
        }
        self.current = None;
        for &(_, label) in &*enclosing {
            self.current = (self.cache.child(guest, ranges, self.current, label)).or(self.current);
        }
    }

    /// Gives the level of the new range in its domain, from 0.
    pub(crate) fn push(
        &mut self,
        guest: Guest,
        ranges: &Ranges,
        domain: Handle,
        name: &[u8],
    ) -> i32 {
        let key = key_of(domain);
        let depth = match self.depths.get_mut(&key) {
            Some(depth) => depth,
            None => guest.aside(|_| self.depths.entry(key).or_default()),
        };
        let level = std::mem::replace(depth, depth.saturating_add(1));
        if hold(guest, &self.pushed).is_some_and(|pushed| pushed.len() < MAX_DEPTH)
            && let Some(open) = self.open(guest, ranges, domain, name, (key, level))
            && let Some(mut pushed) = hold(guest, &self.pushed)
        {
            make_room(guest, &mut pushed);
            pushed.push(open);
            ranges.outlet.opened(guest, open);
            self.current = Some(open.range);
        } else {
            ranges.outlet.note(guest, Trouble::TooMany);
        }
        level.min(i32::MAX as u32) as i32
    }

    /// Gives the level of the range that ended, or a negative number when there was none.
    pub(crate) fn pop(&mut self, guest: Guest, ranges: &Ranges, domain: Handle) -> i32 {
        let key = key_of(domain);
        let Some(depth @ 1..) = self.depths.get_mut(&key) else {
            ranges.outlet.note(guest, Trouble::NotOpen);
            return -1;
        };
        *depth -= 1;
        let level = *depth;
        let popped = hold(guest, &self.pushed).and_then(|mut pushed| {
            let index = pushed.iter().rposition(|open| open.place == (key, level))?;
            Some(pushed.remove(index))
        });
        if let Some(mut open) = popped {
            ranges.outlet.finish(guest, &mut open);
            // Worked out now, so that the next launch takes no lock.
            match (ranges.started_changes(), 0) {
                basis if basis == self.basis => self.work_out(guest, ranges, None),
                basis => self.rebase(guest, ranges, None, basis),
            }
        }
        level.min(i32::MAX as u32) as i32
    }

    /// Gives the id for `nvtxRangeEnd`.
    pub(crate) fn start(
        &mut self,
        aside: Aside,
        ranges: &Ranges,
        domain: Handle,
        name: &[u8],
    ) -> u64 {
        let guest = aside.into();
        // Its first range of its own takes the thread out of those that others have started.
        self.current(guest, ranges, None);
        self.started.retain(|open| open.thread == self.id);
        self.work_out(guest, ranges, None);
        let open = self.open(guest, ranges, domain, name, (0, 0));
        open.and_then(|open| ranges.start(aside, open))
            .unwrap_or_else(|| {
                ranges.outlet.note(guest, Trouble::TooMany);
                0
            })
    }

    fn open(
        &mut self,
        guest: Guest,
        ranges: &Ranges,
        domain: Handle,
        name: &[u8],
        place: (u64, u32),
    ) -> Option<OpenRange> {
        let domain = match domain {
            Some(domain) => Some(self.cache.name(guest, ranges, domain)?),
            None => None,
        };
        let name = self.cache.name(guest, ranges, name)?;
        let (label, parent) = (Label { domain, name }, self.current(guest, ranges, None));
        let range = self.cache.child(guest, ranges, parent, label)?;
        let began_ns = clock::now_ns();
        Some(OpenRange {
            label,
            range,
            thread: self.id,
            began_ns,
            unsent_from_ns: began_ns,
            place,
        })
    }
}

/// Not by sorting, which takes 4 KB of stack.
fn merge(guest: Guest, enclosing: &mut Vec<(u64, Label)>, more: &[OpenRange]) {
    for open in more {
        make_room(guest, enclosing);
        let after = enclosing.iter().rposition(|it| it.0 <= open.began_ns);
        enclosing.insert(after.map_or(0, |at| at + 1), (open.began_ns, open.label));
    }
}
