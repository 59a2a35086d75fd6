//! What the threads share: the tree of ranges, and those opened by `nvtxRangeStart`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gpuprof_handover::Sender;
use gpuprof_process::{Aside, Guest, Lock};
use gpuprof_record::outbox::Outbox;
use gpuprof_record::window::Window;
use gpuprof_record::{Notice, Range, RangeId, Record, ThreadId, limits};
use rustc_hash::FxHashMap;

use crate::communicators::{CommunicatorCount, Communicators, Schemas};
use crate::nccl;
use crate::open::{Label, OpenRange, Pushed, hold};
use crate::outlet::{Outlet, Trouble};
use crate::payload::{Data, Values};
use crate::text::{Handles, TOO_MANY};

/// Past this the tree starts afresh, and ranges that come again get new ids.
const MAX_NODES: usize = 100_000;
const MAX_STARTED: usize = 50_000;
/// How many of the open started ranges a call can belong to, and how many are searched for its own.
const STARTED_PER_CALL: usize = 8;
const STARTED_SEARCHED: usize = 256;
/// A started range's id has the process in the bits from here up.
const PID_SHIFT: u32 = 40;

#[derive(Default)]
struct Tree {
    ids: FxHashMap<(Option<RangeId>, Label), RangeId>,
    next_id: u32,
}

/// Those of one process.
pub struct Ranges {
    pub(crate) outlet: Outlet,
    pid: u32,
    tree: Lock<Tree>,
    handles: Lock<Handles>,
    pub(crate) threads: Lock<FxHashMap<ThreadId, Arc<Pushed>>>,
    /// By id, which is the order of their start.
    started: Lock<BTreeMap<u64, OpenRange>>,
    /// Grows at every start and end.
    started_changes: AtomicU64,
    pub(crate) schemas: Schemas,
    communicators: Communicators,
}

impl Ranges {
    pub fn new(
        outbox: &'static Outbox,
        window: &'static Window,
        launcher: &'static Sender,
    ) -> Self {
        Self {
            outlet: Outlet::new(outbox, window, launcher),
            pid: std::process::id(),
            tree: Lock::default(),
            handles: Lock::default(),
            threads: Lock::default(),
            started: Lock::default(),
            started_changes: AtomicU64::new(0),
            schemas: Schemas::default(),
            communicators: Communicators::default(),
        }
    }

    /// How many collectives the process has issued on each of NCCL's communicators. It takes no lock.
    pub fn communicators(&self) -> Vec<CommunicatorCount> {
        self.communicators.counts()
    }

    #[inline]
    pub(crate) fn of_nccl(&self) -> nccl::Shared<'_> {
        nccl::Shared {
            communicators: &self.communicators,
            outlet: &self.outlet,
        }
    }

    /// # Safety
    /// The payload must be valid, as NVTX requires.
    #[inline(never)]
    pub(crate) unsafe fn decode(&self, payload: Option<&Data>) -> Values {
        // SAFETY: the caller's contract is passed on.
        let read = |data: &Data| Some(unsafe { self.schemas.get(data.schema)?.read(data) });
        payload.and_then(read).unwrap_or_default()
    }

    /// Moves finished spans to the outbox, for the writer, which is about to empty that.
    pub fn collect(&self) {
        self.outlet.collect();
    }

    /// It reaches the profile even if CUDA never starts.
    pub fn note(&self, aside: Aside, notice: Notice) {
        self.outlet.launcher.attach(aside);
        self.outlet.send_notice(aside, notice);
    }

    /// For the end of the process: a range that is still open gets a span up to now, and a note. A
    /// lock is only tried: its holder may be the thread that is exiting, from a signal handler.
    pub fn cut_open_ranges(&self, aside: Aside) {
        for pushed in self.threads.try_lock().iter().flat_map(|all| all.values()) {
            if let Some(mut pushed) = pushed.try_lock() {
                self.outlet.cut(aside, pushed.iter_mut());
            }
        }
        if let Some(mut started) = self.started.try_lock() {
            self.outlet.cut(aside, started.values_mut());
        }
    }

    pub(crate) fn handle(&self, aside: Aside, text: &[u8]) -> &'static &'static [u8] {
        let handle = hold(aside.into(), &self.handles).map_or(&TOO_MANY, |mut it| it.get(text));
        if std::ptr::eq(handle, &TOO_MANY) {
            self.outlet.note(aside.into(), Trouble::TooMany);
        }
        handle
    }

    pub(crate) fn name_thread(&self, aside: Aside, thread: ThreadId, bytes: &[u8]) {
        let name = limits::name_text(bytes);
        (self.outlet).define(aside, Record::ThreadName { thread, name }, bytes.len());
    }

    /// Gives `None` for a new range while too many definitions wait for the writer.
    pub(crate) fn child(
        &self,
        aside: Aside,
        parent: Option<RangeId>,
        label: Label,
    ) -> Option<RangeId> {
        let mut tree = hold(aside.into(), &self.tree)?;
        if let Some(&id) = tree.ids.get(&(parent, label)) {
            return Some(id);
        }
        if !self.outlet.has_room() {
            return None;
        }
        if tree.ids.len() >= MAX_NODES {
            tree.ids.clear();
        }
        let (id, Label { domain, name }) = (RangeId(tree.next_id), label);
        tree.next_id += 1;
        let range = Range {
            id,
            parent,
            domain,
            name,
        };
        self.outlet.define(aside, Record::Range(range), 0);
        tree.ids.insert((parent, label), id);
        Some(id)
    }

    #[inline]
    pub(crate) fn started_changes(&self) -> u64 {
        self.started_changes.load(Relaxed)
    }

    /// The started ranges that a call belongs to: those that one of `threads` started, or where there are
    /// none, those of any thread. So workers share a range of the main thread, but not each other's.
    pub(crate) fn started_for(
        &self,
        guest: Guest,
        threads: [Option<ThreadId>; 2],
        found: &mut Vec<OpenRange>,
    ) {
        found.clear();
        if self.started_changes() == 0 {
            return;
        }
        guest.aside(|_| {
            let Some(started) = hold(guest, &self.started) else {
                return;
            };
            let newest = || started.values().rev().take(STARTED_SEARCHED);
            let is_own = |open: &&OpenRange| threads.contains(&Some(open.thread));
            let has_own = newest().any(|open| is_own(&open));
            let wanted = newest().filter(|open| !has_own || is_own(open));
            found.extend(wanted.take(STARTED_PER_CALL));
            found.reverse();
        });
    }

    /// Gives the id for `nvtxRangeEnd`, or `None` when too many are open.
    pub(crate) fn start(&self, aside: Aside, open: OpenRange) -> Option<u64> {
        let mut started = hold(aside.into(), &self.started)?;
        (started.len() < MAX_STARTED).then(|| {
            let serial = self.started_changes.fetch_add(1, Relaxed) + 1;
            let id = u64::from(self.pid) << PID_SHIFT | serial;
            started.insert(id, open);
            self.outlet.opened(aside.into(), open);
            id
        })
    }

    pub(crate) fn end(&self, aside: Aside, id: u64) {
        // Others are those that were not recorded, or that the parent started before a fork.
        if id >> PID_SHIFT != u64::from(self.pid) {
            return;
        }
        let Some(open) = hold(aside.into(), &self.started).map(|mut all| all.remove(&id)) else {
            return;
        };
        self.started_changes.fetch_add(1, Relaxed);
        match open {
            Some(mut open) => self.outlet.finish(aside.into(), &mut open),
            None => self.outlet.note(aside.into(), Trouble::NotOpen),
        }
    }
}
