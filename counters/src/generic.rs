//! The events that the kernel names on every machine (`include/uapi/linux/perf_event.h`), in perf's spellings.

use perf_event_open_sys::bindings::{
    PERF_TYPE_HARDWARE as HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_SOFTWARE as SOFTWARE,
};

use crate::cache;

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

/// perf takes these too. They count nothing, so they are not listed.
const PLACEHOLDERS: &[Named] = &[
    named(SOFTWARE, 9, &["dummy"], ""),
    named(SOFTWARE, 10, &["bpf-output"], ""),
];

/// For a generic hardware event's `config`: its names in an x86 or an Arm PMU's folder, then the vendors' names of the
/// events that the kernel maps it to (`arch/x86/events`, `drivers/perf/arm_pmuv3.c`).
#[rustfmt::skip]
pub(crate) const MAPPED_TO: [(u64, &[&str]); 9] = [
    (0, &["cpu-cycles", "cpu_cycles", "CPU_CLK_UNHALTED.THREAD_P", "ls_not_halted_cyc"]),
    (1, &["instructions", "inst_retired", "INST_RETIRED.ANY_P", "ex_ret_instr"]),
    (2, &["cache-references", "l1d_cache", "LONGEST_LAT_CACHE.REFERENCE"]),
    (3, &["cache-misses", "l1d_cache_refill", "LONGEST_LAT_CACHE.MISS"]),
    (4, &["branch-instructions", "br_retired", "BR_INST_RETIRED.ALL_BRANCHES", "ex_ret_brn"]),
    (5, &["branch-misses", "br_mis_pred", "BR_MISP_RETIRED.ALL_BRANCHES", "ex_ret_brn_misp"]),
    (7, &["stalled-cycles-frontend", "stall_frontend"]),
    (8, &["stalled-cycles-backend", "stall_backend"]),
    (9, &["ref-cycles", "CPU_CLK_UNHALTED.REF_TSC"]),
];

pub(crate) struct Generic {
    pub kind: u32,
    pub config: u64,
    pub canonical: Option<&'static str>,
}

pub(crate) fn find(name: &str) -> Option<Generic> {
    if let Some(event) = NAMED.iter().chain(PLACEHOLDERS).find(|event| {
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
    cache::config(name).map(|config| Generic {
        kind: PERF_TYPE_HW_CACHE,
        config,
        canonical: None,
    })
}
