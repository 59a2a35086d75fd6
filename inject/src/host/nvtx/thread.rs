//! One thread's view of the ranges: its stacks, one for each domain, and the range that it is in.

use std::hash::BuildHasher;

use gpuprof_record::{NameId, Notice, RangeId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ranges::{Label, OpenRange};
use super::text::Handle;
use crate::clock;
use crate::host::Host;
use crate::host::definitions::lock;
use crate::host::launch::Lender;
use crate::host::local::Thread;

/// Ranges pushed deeper than this are counted for their levels, but not recorded.
const MAX_DEPTH: usize = 128;
/// The size of each cache that spares the thread a shared lock.
const CACHE_BYTES: usize = 256 << 10;
const CACHED_CHILDREN: usize = 4096;

/// What the current range was worked out from: the count of starts and ends, and the lender's serial.
type Basis = (u64, u64);

#[derive(Default)]
pub struct ThreadRanges {
    /// How many ranges are pushed, by the key of their domain.
    depths: FxHashMap<u64, u32>,
    current: Option<RangeId>,
    basis: Basis,
    /// A pop has changed the stacks since `current` was worked out.
    stale: bool,
    /// The open started ranges that the thread was in at `basis`.
    started: Vec<OpenRange>,
    /// Room for the ranges that enclose a call.
    enclosing: Vec<(u64, Label)>,
    names: FxHashMap<Box<[u8]>, NameId>,
    name_bytes: usize,
    children: FxHashMap<(Option<RangeId>, Label), RangeId>,
    has_overflowed: bool,
}

/// By its name, because a forked child may hold two handles for one domain.
fn key_of(domain: Handle) -> u64 {
    domain.map_or(0, |name| FxBuildHasher.hash_one(name))
}

impl ThreadRanges {
    /// The ranges open at a fork stay the parent's, but the child may pop them.
    pub fn after_fork(&self) -> Self {
        Self {
            depths: self.depths.clone(),
            ..Self::default()
        }
    }

    #[inline]
    pub fn current(
        &mut self,
        host: &Host,
        thread: &Thread,
        lender: Option<&Lender>,
    ) -> Option<RangeId> {
        let basis = (
            host.ranges.started_changes(),
            lender.map_or(0, |lender| lender.serial),
        );
        if self.stale || basis != self.basis {
            self.work_out(host, thread, lender, basis);
        }
        self.current
    }

    /// Nests all the ranges that the thread is in, in the order in which they began.
    fn work_out(&mut self, host: &Host, thread: &Thread, lender: Option<&Lender>, basis: Basis) {
        if basis != self.basis {
            let threads = [Some(thread.id), lender.and_then(|lender| lender.thread)];
            host.ranges.started_for(threads, &mut self.started);
        }
        let mut enclosing = std::mem::take(&mut self.enclosing);
        let borrowed = lender.map_or(&[][..], |lender| &lender.ranges);
        let entry = |open: &OpenRange| (open.began_ns, open.label);
        enclosing.extend(
            borrowed
                .iter()
                .chain(&self.started)
                .chain(&*lock(&thread.pushed))
                .map(entry),
        );
        enclosing.sort_by_key(|&(began_ns, _)| began_ns);
        self.current = (enclosing.drain(..)).fold(None, |parent, (_, label)| {
            self.child(host, parent, label).or(parent)
        });
        (self.enclosing, self.basis, self.stale) = (enclosing, basis, false);
    }

    /// Gives the level of the new range in its domain, from 0.
    pub(super) fn push(
        &mut self,
        host: &Host,
        thread: &Thread,
        domain: Handle,
        name: &[u8],
    ) -> i32 {
        let key = key_of(domain);
        let depth = self.depths.entry(key).or_default();
        let level = std::mem::replace(depth, depth.saturating_add(1));
        let has_room = lock(&thread.pushed).len() < MAX_DEPTH;
        match has_room
            .then(|| self.open(host, thread, domain, name))
            .flatten()
        {
            Some(open) => {
                lock(&thread.pushed).push(OpenRange {
                    place: (key, level),
                    ..open
                });
                self.current = Some(open.range);
            }
            None => self.overflow(host),
        }
        level.try_into().unwrap_or(i32::MAX)
    }

    /// Gives the level of the range that ended, or a negative number when there was none.
    pub(super) fn pop(&mut self, host: &Host, thread: &Thread, domain: Handle) -> i32 {
        let key = key_of(domain);
        let Some(depth @ 1..) = self.depths.get_mut(&key) else {
            host.outbox.note(Notice::RangeNotOpen);
            return -1;
        };
        *depth -= 1;
        let level = *depth;
        let mut pushed = lock(&thread.pushed);
        if let Some(index) = pushed.iter().rposition(|open| open.place == (key, level)) {
            host.ranges.finish(host, &mut pushed.remove(index));
            drop(pushed);
            // Worked out now, so that the next launch takes no lock.
            self.stale = true;
            self.current(host, thread, None);
        }
        level.try_into().unwrap_or(i32::MAX)
    }

    /// Gives the id for `nvtxRangeEnd`.
    pub(super) fn start(
        &mut self,
        host: &Host,
        thread: &Thread,
        domain: Handle,
        name: &[u8],
    ) -> u64 {
        // Its first range of its own takes the thread out of those that others have started.
        self.current(host, thread, None);
        self.started.retain(|open| open.thread == thread.id);
        self.stale = true;
        let id = self
            .open(host, thread, domain, name)
            .and_then(|open| host.ranges.start(host, open));
        id.unwrap_or_else(|| {
            self.overflow(host);
            0
        })
    }

    fn open(
        &mut self,
        host: &Host,
        thread: &Thread,
        domain: Handle,
        name: &[u8],
    ) -> Option<OpenRange> {
        let domain = match domain {
            Some(domain) => Some(self.name(host, domain)?),
            None => None,
        };
        let label = Label {
            domain,
            name: self.name(host, name)?,
        };
        let parent = self.current(host, thread, None);
        let range = self.child(host, parent, label)?;
        let began_ns = clock::now_ns();
        Some(OpenRange {
            label,
            range,
            thread: thread.id,
            began_ns,
            unsent_from_ns: began_ns,
            place: (0, 0),
        })
    }

    fn name(&mut self, host: &Host, text: &[u8]) -> Option<NameId> {
        if let Some(&id) = self.names.get(text) {
            return Some(id);
        }
        if !host.definitions.has_room() {
            return None;
        }
        if self.name_bytes > CACHE_BYTES {
            self.names.clear();
            self.name_bytes = 0;
        }
        self.name_bytes += text.len() + 48;
        host.definitions.add_to_backlog(text.len());
        Some(
            *self
                .names
                .entry(text.into())
                .or_insert(host.outbox.name(text)),
        )
    }

    fn child(&mut self, host: &Host, parent: Option<RangeId>, label: Label) -> Option<RangeId> {
        if let Some(&id) = self.children.get(&(parent, label)) {
            return Some(id);
        }
        if self.children.len() >= CACHED_CHILDREN {
            self.children.clear();
        }
        let Some(id) = host.ranges.child(host, parent, label) else {
            self.overflow(host);
            return None;
        };
        Some(*self.children.entry((parent, label)).or_insert(id))
    }

    fn overflow(&mut self, host: &Host) {
        if !std::mem::replace(&mut self.has_overflowed, true) {
            host.outbox.note(Notice::TooManyRanges);
        }
    }
}
