//! The events that the kernel names on every machine (`include/uapi/linux/perf_event.h`), in perf's spellings.

use perf_event_open_sys::bindings::{
    PERF_TYPE_HARDWARE as HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_SOFTWARE as SOFTWARE,
};

pub(crate) struct Named {
    /// The usual name first.
    pub names: &'static [&'static str],
    pub kind: u32,
    pub config: u64,
    pub meaning: &'static str,
}

const fn named(
    kind: u32,
    config: u64,
    names: &'static [&'static str],
    meaning: &'static str,
) -> Named {
    Named {
        names,
        kind,
        config,
        meaning,
    }
}

#[rustfmt::skip]
pub(crate) const NAMED: &[Named] = &[
    named(SOFTWARE, 1, &["task-clock"], "Time on a CPU"),
    named(SOFTWARE, 0, &["cpu-clock"], "Time on a CPU, by that CPU's timer"),
    named(SOFTWARE, 2, &["page-faults", "faults"], "Page faults"),
    named(SOFTWARE, 5, &["minor-faults"], "Page faults served from memory"),
    named(SOFTWARE, 6, &["major-faults"], "Page faults that waited for I/O"),
    named(SOFTWARE, 3, &["context-switches", "cs"], "Context switches"),
    named(SOFTWARE, 4, &["cpu-migrations", "migrations"], "Moves to another CPU"),
    named(SOFTWARE, 11, &["cgroup-switches"], "Switches to a task of another cgroup"),
    named(SOFTWARE, 7, &["alignment-faults"], "Unaligned accesses that the kernel fixed up"),
    named(SOFTWARE, 8, &["emulation-faults"], "Instructions that the kernel emulated"),
    named(HARDWARE, 0, &["cycles", "cpu-cycles"], "Core cycles"),
    named(HARDWARE, 1, &["instructions"], "Instructions retired"),
    named(HARDWARE, 4, &["branches", "branch-instructions"], "Branches retired"),
    named(HARDWARE, 5, &["branch-misses"], "Mispredicted branches"),
    named(HARDWARE, 2, &["cache-references"], "Cache accesses: last level on Intel, L2 on AMD Zen, L1 data on Arm"),
    named(HARDWARE, 3, &["cache-misses"], "Cache misses: last level on Intel, L2 on AMD Zen, L1 data on Arm"),
    named(HARDWARE, 6, &["bus-cycles"], "Bus cycles"),
    named(HARDWARE, 7, &["stalled-cycles-frontend", "idle-cycles-frontend"], "Cycles stalled before issue"),
    named(HARDWARE, 8, &["stalled-cycles-backend", "idle-cycles-backend"], "Cycles stalled after issue"),
    named(HARDWARE, 9, &["ref-cycles"], "Cycles at a fixed frequency"),
];

/// Each cache in the kernel's order: its names, and how many of `OPERATIONS` apply to it as a bit mask.
const CACHES: [(&[&str], u8); 7] = [
    (&["L1-dcache", "l1-d", "l1d", "L1-data"], 0b111),
    (&["L1-icache", "l1-i", "l1i", "L1-instruction"], 0b101),
    (&["LLC"], 0b111),
    (&["dTLB", "d-tlb", "Data-TLB"], 0b111),
    (&["iTLB", "i-tlb", "Instruction-TLB"], 0b001),
    (&["branch", "bpu", "btb"], 0b001),
    (&["node"], 0b111),
];

/// Each operation in the kernel's order: its name for accesses, and for misses.
const OPERATIONS: [[&str; 2]; 3] = [
    ["loads", "load-misses"],
    ["stores", "store-misses"],
    ["prefetches", "prefetch-misses"],
];

/// The cache events as (the cache's names, the name's ending, `config`).
fn cache_events() -> impl Iterator<Item = (&'static [&'static str], &'static str, u64)> {
    (0..).zip(CACHES).flat_map(|(cache, (names, mask))| {
        (0..)
            .zip(OPERATIONS)
            .filter(move |(operation, _)| mask >> operation & 1 == 1)
            .flat_map(move |(operation, endings): (u64, _)| {
                (0..).zip(endings).map(move |(result, ending): (u64, _)| {
                    (names, ending, cache | operation << 8 | result << 16)
                })
            })
    })
}

pub(crate) fn cache_names() -> impl Iterator<Item = String> {
    cache_events().map(|(names, ending, _)| format!("{}-{ending}", names[0]))
}

pub(crate) struct Generic {
    pub kind: u32,
    pub config: u64,
    pub canonical: Option<&'static str>,
}

pub(crate) fn find(name: &str) -> Option<Generic> {
    if let Some(event) = NAMED.iter().find(|event| {
        event
            .names
            .iter()
            .any(|known| known.eq_ignore_ascii_case(name))
    }) {
        return Some(Generic {
            kind: event.kind,
            config: event.config,
            canonical: Some(event.names[0]),
        });
    }
    cache_events()
        .find(|(caches, ending, _)| {
            caches
                .iter()
                .any(|cache| format!("{cache}-{ending}").eq_ignore_ascii_case(name))
        })
        .map(|(_, _, config)| Generic {
            kind: PERF_TYPE_HW_CACHE,
            config,
            canonical: None,
        })
}
