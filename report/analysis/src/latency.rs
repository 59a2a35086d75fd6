//! How long one entry into a range takes, such as a server's request.

use std::cmp::Reverse;

use gpuprof_model::latencies::SLOWEST;
use gpuprof_model::{Profile, RangeId};
use gpuprof_report_types::RangeEntry;
use gpuprof_terms::format::{duration, shortened};
use gpuprof_terms::order::{Order, percentile};

pub struct Latency {
    pub p50_ns: Option<u64>,
    pub p99_ns: Option<u64>,
    pub slowest: Vec<RangeEntry>,
}

/// Over all the ranges that one row stands for.
pub fn latency(profile: &Profile, members: &[RangeId]) -> Latency {
    let ranges = || members.iter().map(|&id| &profile[id]);
    // The missing ones may be the slow ones.
    let is_whole = ranges()
        .all(|range| !range.partial && range.latencies.durations_ns.len() as u64 == range.spans);
    let (mut durations_ns, mut slowest) = (Vec::new(), Vec::new());
    for range in ranges() {
        durations_ns.extend(range.latencies.durations_ns.iter().filter(|_| is_whole));
        slowest.extend((range.latencies.slowest.iter()).map(|entry| (&range.name, entry)));
    }
    slowest.order_by_key(|(_, entry)| (Reverse(entry.duration_ns), entry.start_ns));
    let entries = slowest
        .iter()
        .take(SLOWEST)
        .map(|(name, entry)| RangeEntry {
            name: name.to_string(),
            process: profile[entry.process].label(),
            start_ns: entry.start_ns,
            duration_ns: entry.duration_ns,
        });
    Latency {
        p50_ns: percentile(&mut durations_ns, 50),
        p99_ns: percentile(&mut durations_ns, 99),
        slowest: entries.collect(),
    }
}

pub fn in_words(profile: &Profile, entry: &RangeEntry, row_name: &str) -> String {
    let mut words = format!(
        "{} at {}",
        duration(entry.duration_ns),
        duration(entry.start_ns)
    );
    if profile.processes.len() > 1 {
        words += &format!(" in {}", entry.process);
    }
    if entry.name != row_name {
        words += &format!(" ({})", shortened(&entry.name, 40));
    }
    words
}
