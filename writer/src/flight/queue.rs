//! The recent launches of one stream.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use gpuprof_record::snapshot::{Backlog, Launched, StreamName, Unfinished};

/// A driver holds a launch up once about a thousand are ahead of it, so the one that is stuck is
/// among these.
const KEPT: usize = 16 << 10;
const KEPT_WAITS: usize = 2048;
/// A snapshot lists this many at each end.
const LISTED: usize = 100;

/// All that a stream held at a time.
#[derive(Clone, Copy)]
pub struct Mark {
    pub queue: NonZeroU32,
    pub time_ns: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    launch: Unfinished,
    /// The records that have yet to come, as far as that is known.
    records_due: Option<u32>,
}

#[derive(Clone)]
pub struct Queue {
    pub name: StreamName,
    pub context: u32,
    pub used_ns: u64,
    /// In the order of their arrival, which across threads is not that of their times.
    entries: VecDeque<Entry>,
    first_serial: u32,
    /// Every launch whose call returned before this has finished.
    done_ns: u64,
    /// The latest time of a launch that had to make room.
    forgotten_ns: Option<u64>,
    /// When the stream was made to wait for another.
    waits: VecDeque<(u64, Mark)>,
}

impl Queue {
    pub fn new(name: StreamName, context: u32) -> Self {
        Self {
            name,
            context,
            used_ns: 0,
            entries: VecDeque::new(),
            first_serial: 0,
            done_ns: 0,
            forgotten_ns: None,
            waits: VecDeque::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn is_open(&self, entry: &Entry) -> bool {
        entry.records_due != Some(0) && entry.launch.time_ns >= self.done_ns
    }

    /// Returns its serial number. With `is_crowded`, the stream grows no longer than a listing.
    #[inline]
    pub fn push(&mut self, launch: Unfinished, is_crowded: bool) -> u32 {
        if self.len() >= if is_crowded { 2 * LISTED } else { KEPT }
            && let Some(oldest) = self.pop().filter(|oldest| self.is_open(oldest))
        {
            self.forgotten_ns = self.forgotten_ns.max(Some(oldest.launch.time_ns));
        }
        let records_due = match launch.work {
            Launched::Kernel(_) => Some(1),
            Launched::Graph(kernels) => kernels.filter(|&kernels| kernels > 0),
        };
        self.entries.push_back(Entry {
            launch,
            records_due,
        });
        self.first_serial.wrapping_add(self.len() as u32 - 1)
    }

    fn pop(&mut self) -> Option<Entry> {
        let entry = self.entries.pop_front()?;
        self.first_serial = self.first_serial.wrapping_add(1);
        Some(entry)
    }

    pub fn wait_for(&mut self, time_ns: u64, mark: Mark) {
        if self.waits.len() >= KEPT_WAITS {
            self.waits.pop_front();
        }
        self.waits.push_back((time_ns, mark));
    }

    #[inline]
    pub fn count_record(&mut self, serial: u32) {
        let entry = (self.entries).get_mut(serial.wrapping_sub(self.first_serial) as usize);
        if let Some(due) = entry.and_then(|entry| entry.records_due.as_mut()) {
            *due = due.saturating_sub(1);
        }
    }

    /// Adds to `implied` what has finished on other streams, since this one waited for it.
    #[inline]
    pub fn finish_until(&mut self, time_ns: u64, implied: &mut Vec<Mark>) {
        self.done_ns = self.done_ns.max(time_ns);
        while self.entries.front().is_some_and(|it| !self.is_open(it)) {
            self.pop();
        }
        while let Some((_, mark)) = self.waits.pop_front_if(|wait| wait.0 < time_ns) {
            implied.push(mark);
        }
    }

    pub fn trim(&mut self) {
        self.entries.shrink_to(2 * self.len().max(LISTED));
    }

    /// As of `time_ns`.
    pub fn backlog(&self, time_ns: u64) -> Option<Backlog> {
        let open = self.entries.iter().filter(|entry| self.is_open(entry));
        let mut launches: Vec<_> = open.map(|entry| entry.launch).collect();
        launches.retain(|launch| launch.time_ns <= time_ns);
        launches.sort_by_key(|launch| launch.time_ns);
        let omitted = launches.len().saturating_sub(2 * LISTED);
        if omitted > 0 {
            launches.drain(LISTED..LISTED + omitted);
        }
        (!launches.is_empty()).then_some(Backlog {
            stream: self.name,
            launches,
            omitted: omitted as u64,
            has_forgotten: self.forgotten_ns.is_some_and(|it| it >= self.done_ns),
        })
    }
}
