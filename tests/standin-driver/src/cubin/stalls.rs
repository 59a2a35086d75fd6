//! The 40 "stall reasons" of an H100.

use std::collections::BTreeMap;

pub const BARRIER: u32 = 2;
pub const LONG_SCOREBOARD: u32 = 14;
pub const WAIT: u32 = 36;

/// From index 2 on, each is followed by its `_not_issued` twin.
const STALLS: &str = "barrier branch_resolving dispatch_stall drain imc_miss lg_throttle long_scoreboard \
    math_pipe_throttle membar mio_throttle misc no_instructions not_selected selected short_scoreboard \
    sleeping tex_throttle wait warpgroup_arrive";

pub fn names() -> BTreeMap<u32, String> {
    let stalls = STALLS.split(' ').flat_map(|stall| {
        ["", "_not_issued"].map(|twin| format!("warps_issue_stalled_{stall}{twin}"))
    });
    let all = ["sample_count".to_owned(), "samples_data_dropped".to_owned()]
        .into_iter()
        .chain(stalls);
    (0..)
        .zip(all.map(|name| format!("smsp__pcsamp_{name}")))
        .collect()
}
