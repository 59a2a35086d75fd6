//! Where host threads computed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::fold::{Role, role};
use gpuprof_model::{Frame, FrameKind, HostTotal, Profile, StackId, ThreadState};
use gpuprof_report_types::HostFunction;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, ratio, total};

use crate::distinct;

pub fn running(profile: &Profile) -> impl Iterator<Item = &HostTotal> {
    profile
        .host
        .iter()
        .filter(|total| total.state == ThreadState::Running)
}

/// The event that running threads were sampled on, if that is not time.
pub fn event(profile: &Profile) -> Option<&str> {
    let mut samplers = profile
        .processes
        .iter()
        .filter_map(|process| process.host_sampler.as_ref());
    Some(&samplers.find(|sampler| sampler.frequency_hz == 0)?.event)
}

pub fn section(profile: &Profile) -> Vec<HostFunction> {
    let mut by_stack: BTreeMap<StackId, (u64, u64)> = BTreeMap::new();
    for total in running(profile) {
        let (time_ns, samples) = by_stack.entry(total.stack).or_default();
        add(time_ns, total.time_ns);
        add(samples, total.samples);
    }
    let mut functions = BTreeMap::new();
    for (stack, own) in by_stack {
        let frame = self_frame(profile, stack);
        let (_, time_ns, samples) = functions.entry(function_of(frame)).or_insert((frame, 0, 0));
        add(time_ns, own.0);
        add(samples, own.1);
    }
    let mut rows: Vec<_> = functions.into_iter().collect();
    rows.order_by_key(|&(_, (_, time_ns, samples))| Reverse((time_ns, samples)));
    let short = |(function, (frame, ..)): &(String, (Option<&Frame>, u64, u64))| {
        let named = frame.filter(|frame| frame.kind != FrameKind::Unnamed);
        named.map_or_else(|| function.clone(), Frame::short_name)
    };
    let mut labels: Vec<String> = rows.iter().map(short).collect();
    distinct::lengthen(&mut labels, &|position| rows[position].0.clone());

    let by_samples = event(profile).is_some();
    let weight = |time_ns, samples| if by_samples { samples } else { time_ns };
    let whole = total(
        rows.iter()
            .map(|&(_, (_, time_ns, samples))| weight(time_ns, samples)),
    );
    let rows = rows
        .into_iter()
        .zip(labels)
        .map(|((function, (_, time_ns, samples)), label)| HostFunction {
            function,
            label,
            samples,
            time_ns: (time_ns > 0).then_some(time_ns),
            share: ratio(weight(time_ns, samples), whole),
        });
    rows.collect()
}

/// Time in the interpreter is that of the Python function that it runs.
fn self_frame(profile: &Profile, stack: StackId) -> Option<&Frame> {
    let leaf = &profile[profile[stack].leaf?];
    let python = profile
        .frames_of(Some(stack))
        .rfind(|frame| frame.kind == FrameKind::Python);
    python
        .filter(|_| role(leaf) == Role::Interpreter)
        .or(Some(leaf))
}

fn function_of(frame: Option<&Frame>) -> String {
    match frame {
        None => "[unknown]".into(),
        Some(frame) if frame.kind == FrameKind::Unnamed && frame.image.is_some() => {
            format!("[{}]", frame.image_name().trim_matches(['[', ']']))
        }
        Some(frame) => frame.function.to_string(),
    }
}

/// The function that a sample counts for.
pub fn self_function(profile: &Profile, stack: StackId) -> String {
    function_of(self_frame(profile, stack))
}
