//! Where host threads computed.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::fold::{Role, role};
use gpuprof_model::{Frame, FrameId, FrameKind, HostTotal, Profile, StackId, ThreadState};
use gpuprof_report_types::HostFunction;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{ratio, total};

use crate::context::Context;
use crate::distinct;
use crate::host_callers::{self, Weight};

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

pub fn section(cx: &Context) -> Vec<HostFunction> {
    let profile = cx.profile;
    let mut by_stack: BTreeMap<StackId, Weight> = BTreeMap::new();
    for total in running(profile) {
        let weight = by_stack.entry(total.stack).or_default();
        weight.add(Weight(total.time_ns, total.samples));
    }
    let mut functions = BTreeMap::new();
    for (stack, own) in by_stack {
        let id = self_frame(profile, stack);
        let frame = id.map(|id| &profile[id]);
        let (_, weight, stacks) =
            (functions.entry(function_of(frame))).or_insert((frame, Weight::default(), Vec::new()));
        weight.add(own);
        stacks.push((stack, id, own));
    }
    let mut rows: Vec<_> = functions.into_iter().collect();
    rows.order_by_key(|&(_, (_, weight, _))| Reverse(weight));
    let short = |(function, (frame, ..)): &(String, (Option<&Frame>, _, _))| {
        let named = frame.filter(|frame| frame.kind != FrameKind::Unnamed);
        named.map_or_else(|| function.clone(), Frame::short_name)
    };
    let mut labels: Vec<String> = rows.iter().map(short).collect();
    distinct::lengthen(&mut labels, &|position| rows[position].0.clone());

    let by_samples = event(profile).is_some();
    let whole = total(rows.iter().map(|(_, (_, it, _))| it.counted(by_samples)));
    let rows = rows.into_iter().zip(labels);
    let rows = rows.map(|((function, (_, weight, stacks)), label)| HostFunction {
        function,
        label,
        samples: weight.1,
        time_ns: weight.time_ns(),
        share: ratio(weight.counted(by_samples), whole),
        callers: host_callers::of(cx, &stacks, by_samples),
    });
    rows.collect()
}

/// Time in the interpreter is that of the Python function that it runs.
pub fn self_frame(profile: &Profile, stack: StackId) -> Option<FrameId> {
    let (leaf, mut frames) = (profile[stack].leaf?, profile[stack].frames.iter().copied());
    let python = frames.rfind(|&frame| profile[frame].kind == FrameKind::Python);
    python
        .filter(|_| role(&profile[leaf]) == Role::Interpreter)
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
    function_of(self_frame(profile, stack).map(|id| &profile[id]))
}
