//! What the threads share: the tree of ranges, those opened by `nvtxRangeStart`, and finished spans.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use crossbeam_queue::ArrayQueue;
use gpuprof_record::{NameId, Notice, Range, RangeId, RangeSpan, Record, Series, ThreadId};
use rustc_hash::FxHashMap;

use super::text::{Handles, TOO_MANY};
use crate::clock;
use crate::host::Host;
use crate::host::definitions::lock;
use crate::outbox::Outbox;

/// Past this the tree starts afresh, and ranges that come again get new ids.
const MAX_NODES: usize = 100_000;
const MAX_STARTED: usize = 50_000;
/// How many of the open started ranges a call can belong to, and how many are searched for its own.
const STARTED_PER_CALL: usize = 8;
const STARTED_SEARCHED: usize = 256;
const QUEUED_SPANS: usize = 16_384;
/// A started range's id has the process in the bits from here up.
const PID_SHIFT: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label {
    pub domain: Option<NameId>,
    pub name: NameId,
}

#[derive(Clone, Copy)]
pub struct OpenRange {
    pub label: Label,
    /// Within the ranges that were open when it began.
    pub range: RangeId,
    pub thread: ThreadId,
    pub began_ns: u64,
    /// The start of the part that is in no span yet.
    pub unsent_from_ns: u64,
    /// For a pushed range, its domain's key and its level there.
    pub place: (u64, u32),
}

#[derive(Default)]
pub struct Ranges {
    tree: Mutex<FxHashMap<(Option<RangeId>, Label), RangeId>>,
    next_range: AtomicU32,
    handles: Mutex<Handles>,
    /// By id, which is the order of their start.
    started: Mutex<BTreeMap<u64, OpenRange>>,
    /// Grows at every start and end.
    started_changes: AtomicU64,
    spans: OnceLock<ArrayQueue<RangeSpan>>,
}

impl Ranges {
    pub(super) fn handle(&self, host: &Host, text: &[u8]) -> &'static &'static [u8] {
        let handle = lock(&self.handles).get(text);
        if std::ptr::eq(handle, &TOO_MANY) {
            host.outbox.note(Notice::TooManyRanges);
        }
        handle
    }

    /// Gives `None` for a new range while too many definitions wait for the writer.
    pub(super) fn child(
        &self,
        host: &Host,
        parent: Option<RangeId>,
        label: Label,
    ) -> Option<RangeId> {
        let mut tree = lock(&self.tree);
        if let Some(&id) = tree.get(&(parent, label)) {
            return Some(id);
        }
        if !host.definitions.has_room() {
            return None;
        }
        if tree.len() >= MAX_NODES {
            tree.clear();
        }
        let id = RangeId(self.next_range.fetch_add(1, Relaxed));
        let Label { domain, name } = label;
        host.definitions.add_to_backlog(0);
        host.outbox.send(Record::Range(Range {
            id,
            parent,
            domain,
            name,
        }));
        tree.insert((parent, label), id);
        Some(id)
    }

    #[inline]
    pub(super) fn started_changes(&self) -> u64 {
        self.started_changes.load(Relaxed)
    }

    /// The started ranges that a call belongs to: those that one of `threads` started, or where there are
    /// none, those of any thread. So workers share a range of the main thread, but not each other's.
    pub(super) fn started_for(&self, threads: [Option<ThreadId>; 2], found: &mut Vec<OpenRange>) {
        let started = lock(&self.started);
        let newest = || started.values().rev().take(STARTED_SEARCHED);
        let is_own = |open: &&OpenRange| threads.contains(&Some(open.thread));
        let has_own = newest().any(|open| is_own(&open));
        found.clear();
        found.extend(
            newest()
                .filter(|open| !has_own || is_own(open))
                .take(STARTED_PER_CALL),
        );
        found.reverse();
    }

    /// Gives the id for `nvtxRangeEnd`, or `None` when too many are open.
    pub(super) fn start(&self, host: &Host, open: OpenRange) -> Option<u64> {
        let mut started = lock(&self.started);
        (started.len() < MAX_STARTED).then(|| {
            let serial = self.started_changes.fetch_add(1, Relaxed) + 1;
            let id = u64::from(host.threads.pid) << PID_SHIFT | serial;
            started.insert(id, open);
            id
        })
    }

    pub(super) fn end(&self, host: &Host, id: u64) {
        // Others are those that were not recorded, or that the parent started before a fork.
        if id >> PID_SHIFT != u64::from(host.threads.pid) {
            return;
        }
        let open = lock(&self.started).remove(&id);
        self.started_changes.fetch_add(1, Relaxed);
        match open {
            Some(mut open) => self.finish(host, &mut open),
            None => host.outbox.note(Notice::RangeNotOpen),
        }
    }

    /// Queues the span up to now.
    pub(super) fn finish(&self, host: &Host, open: &mut OpenRange) {
        let now_ns = clock::now_ns();
        let start_ns = std::mem::replace(&mut open.unsent_from_ns, now_ns);
        if !host.window.was_open_since(start_ns) {
            return;
        }
        let duration_ns = now_ns.saturating_sub(start_ns);
        let span = RangeSpan {
            start_ns,
            duration_ns,
            thread: open.thread,
            range: open.range,
        };
        let spans = self.spans.get_or_init(|| ArrayQueue::new(QUEUED_SPANS));
        if spans.is_full() && host.definitions.has_writer() {
            self.send_spans(host.outbox);
        }
        if spans.push(span).is_err() {
            host.outbox.losses.range_spans.fetch_add(1, Relaxed);
        }
    }

    pub fn send_spans(&self, outbox: &Outbox) {
        let Some(queue) = self.spans.get().filter(|queue| !queue.is_empty()) else {
            return;
        };
        let spans: Vec<RangeSpan> = (0..queue.len()).map_while(|_| queue.pop()).collect();
        let (count, bytes) = (
            spans.len() as u64,
            spans.capacity() * size_of::<RangeSpan>(),
        );
        if !outbox.offer(Record::RangeSpans(Series(spans)), bytes) {
            outbox.losses.range_spans.fetch_add(count, Relaxed);
        }
    }

    /// For ranges that their thread or process is leaving open.
    pub fn cut<'a>(&self, host: &Host, ranges: impl Iterator<Item = &'a mut OpenRange>) {
        // A process may be told more than once that it is ending.
        for open in ranges.filter(|open| open.unsent_from_ns == open.began_ns) {
            self.finish(host, open);
            // With a window, the end of the recording is not that of the program.
            if host.window.is_open() {
                host.outbox.note(Notice::RangeLeftOpen);
            }
        }
    }

    /// A lock is only tried: its holder may be the thread that is exiting, from a signal handler.
    pub fn cut_open_ranges(&self, host: &Host) {
        for thread in host.threads.all() {
            if let Ok(mut pushed) = thread.pushed.try_lock() {
                self.cut(host, pushed.iter_mut());
            }
        }
        if let Ok(mut started) = self.started.try_lock() {
            self.cut(host, started.values_mut());
        }
    }
}
