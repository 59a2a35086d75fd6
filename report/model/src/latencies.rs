//! How long each entry into a range took.

use std::cmp::Reverse;

use crate::ids::ProcessId;

/// How many of the slowest entries keep their place on the timeline.
pub const SLOWEST: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub process: ProcessId,
    pub start_ns: u64,
    pub duration_ns: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Latencies {
    /// From start to end, also where a window's edge falls between. Those past `--max-size` are missing.
    pub durations_ns: Vec<u64>,
    /// Slowest first.
    pub slowest: Vec<Entry>,
}

impl Latencies {
    #[inline]
    pub fn push(&mut self, entry: Entry) {
        self.durations_ns.push(entry.duration_ns);
        self.rank(entry);
    }

    /// `moved` puts the other's entries in the model's terms.
    pub fn merge(&mut self, other: &Self, moved: impl Fn(Entry) -> Entry) {
        self.durations_ns.extend(&other.durations_ns);
        (other.slowest.iter()).for_each(|&entry| self.rank(moved(entry)));
    }

    #[inline]
    fn rank(&mut self, entry: Entry) {
        let key = |entry: &Entry| (Reverse(entry.duration_ns), entry.start_ns);
        let place = self
            .slowest
            .partition_point(|other| key(other) <= key(&entry));
        if place < SLOWEST {
            self.slowest.truncate(SLOWEST - 1);
            self.slowest.insert(place, entry);
        }
    }
}
