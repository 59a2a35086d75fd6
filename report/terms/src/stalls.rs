//! The stall reasons, in plain words.

pub struct Reason {
    /// As CUPTI names it.
    pub name: &'static str,
    pub words: &'static str,
}

const fn reason(name: &'static str, words: &'static str) -> Reason {
    Reason { name, words }
}

pub const REASONS: &[Reason] = &[
    reason("barrier", "waits at a barrier"),
    reason("branch_resolving", "waits for a branch"),
    reason("dispatch_stall", "held at dispatch"),
    reason("drain", "finishes stores at exit"),
    reason("gmma", "waits for tensor cores"),
    reason("imc_miss", "constant cache miss"),
    reason("lg_throttle", "global memory queue full"),
    reason("long_scoreboard", "waits for global memory"),
    reason("math_pipe_throttle", "math unit busy"),
    reason("membar", "waits at a memory fence"),
    reason("mio_throttle", "shared memory or SFU busy"),
    reason("misc", "other hardware stall"),
    reason("no_instructions", "waits for instructions"),
    reason("not_selected", "ready but not picked"),
    reason("selected", "running"),
    reason("short_scoreboard", "waits for shared memory or SFU"),
    reason("sleeping", "sleeping"),
    reason("tex_throttle", "texture queue full"),
    reason("wait", "waits for arithmetic"),
    reason("warpgroup_arrive", "waits for its warp group"),
];

/// A reason that is not in the table keeps its name.
pub fn plain_words(name: &str) -> &str {
    REASONS
        .iter()
        .find(|reason| reason.name == name)
        .map_or(name, |reason| reason.words)
}
