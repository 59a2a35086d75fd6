//! Where host threads computed, and where they waited for the GPU.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::{CallKind, Frame, FrameKind, Profile, StackId, Text, ThreadState};
use gpuprof_terms::sum::add;

/// Self samples of running threads.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct HostFunction {
    /// `[IMAGE]` for code with no symbol.
    pub function: String,
    #[serde(skip)]
    pub short_name: String,
    pub samples: u64,
    /// 0 for samples on an event that is not time, which is `null` in JSON.
    #[serde(serialize_with = "unless_zero")]
    pub time_ns: u64,
}

fn unless_zero<S: serde::Serializer>(time_ns: &u64, out: S) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&std::num::NonZero::new(*time_ns), out)
}

pub fn host_functions(profile: &Profile) -> Vec<HostFunction> {
    let mut by_stack: BTreeMap<StackId, (u64, u64)> = BTreeMap::new();
    for total in profile
        .host
        .iter()
        .filter(|total| total.state == ThreadState::Running)
    {
        let (samples, time_ns) = by_stack.entry(total.stack).or_default();
        add(samples, total.samples);
        add(time_ns, total.time_ns);
    }
    let mut functions: BTreeMap<String, HostFunction> = BTreeMap::new();
    for (stack, (samples, time_ns)) in by_stack {
        let function = self_function(profile, stack);
        let row = functions.entry(function.clone()).or_default();
        row.short_name = (self_frame(profile, stack))
            .filter(|frame| frame.kind != FrameKind::Unnamed)
            .map_or(function, Frame::short_name);
        add(&mut row.samples, samples);
        add(&mut row.time_ns, time_ns);
    }
    let mut rows: Vec<_> = functions
        .into_iter()
        .map(|(function, row)| HostFunction { function, ..row })
        .collect();
    rows.sort_by_key(|row| Reverse((row.time_ns, row.samples)));
    rows
}

/// Time in the interpreter is that of the Python function that it runs.
fn self_frame(profile: &Profile, stack: StackId) -> Option<&Frame> {
    let leaf = &profile[profile[stack].leaf?];
    let python = profile
        .frames_of(Some(stack))
        .rfind(|frame| frame.kind == FrameKind::Python);
    let is_interpreter = gpuprof_model::fold::role(leaf) == gpuprof_model::fold::Role::Interpreter;
    python.filter(|_| is_interpreter).or(Some(leaf))
}

/// The function that a sample counts for.
pub fn self_function(profile: &Profile, stack: StackId) -> String {
    match self_frame(profile, stack) {
        None => "[unknown]".into(),
        Some(frame) if frame.kind == FrameKind::Unnamed && frame.image.is_some() => {
            format!("[{}]", frame.image_name().trim_matches(['[', ']']))
        }
        Some(frame) => frame.function.to_string(),
    }
}

/// Host time in syncs and copy calls from one stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiting {
    pub api: Text,
    pub kind: CallKind,
    pub stack: Option<StackId>,
    pub calls: u64,
    pub host_ns: u64,
}

/// Queued copies are here too, since with pageable memory they block.
pub fn waiting(profile: &Profile) -> Vec<Waiting> {
    let waits = |kind| {
        matches!(
            kind,
            CallKind::Sync | CallKind::BlockingCopy | CallKind::AsyncCopy
        )
    };
    let mut rows = BTreeMap::new();
    for site in profile
        .sites
        .iter()
        .filter(|site| waits(site.kind) && site.calls > 0)
    {
        let row = rows
            .entry((&site.api, site.stack.map(|stack| &profile[stack].frames)))
            .or_insert_with(|| Waiting {
                api: site.api.clone(),
                kind: site.kind,
                stack: site.stack,
                calls: 0,
                host_ns: 0,
            });
        add(&mut row.calls, site.calls);
        add(&mut row.host_ns, site.host_ns);
    }
    let mut rows: Vec<Waiting> = rows.into_values().collect();
    rows.sort_by_key(|row| Reverse(row.host_ns));
    rows
}
