//! GPU time by PyTorch operator, read from the native frames of each launch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_model::names::base_name;
use gpuprof_model::{Durations, StackId};
use gpuprof_report_types::Operator;
use gpuprof_terms::order::Order;

use crate::context::Context;

/// Work counts for the innermost operator alone. Work outside any is left out.
pub fn section(cx: &Context) -> Vec<Operator> {
    let profile = cx.profile;
    let mut by_stack: BTreeMap<StackId, Durations> = BTreeMap::new();
    for work in &profile.work {
        if let Some(stack) = work
            .site
            .and_then(|site| profile[site].captured_by.or(profile[site].stack))
        {
            by_stack.entry(stack).or_default().merge(&work.durations);
        }
    }
    let mut by_name: BTreeMap<String, Durations> = BTreeMap::new();
    for (stack, work) in by_stack {
        let functions = || profile.frames_of(Some(stack)).map(|frame| &*frame.function);
        if let Some(name) = functions()
            .rev()
            .find_map(dispatched)
            .or_else(|| functions().find_map(native))
        {
            by_name.entry(name).or_default().merge(&work);
        }
    }
    let mut rows: Vec<_> = by_name
        .into_iter()
        .map(|(name, work)| Operator {
            name,
            operations: work.count,
            gpu_time_ns: work.measured_ns(),
            share: cx.share_of_work(&work),
        })
        .collect();
    rows.order_by_key(|row| Reverse(row.gpu_time_ns));
    rows
}

/// The dispatcher's entry points are `at::_ops::NAME::call`, where an overload such as `_Tensor` may end the name.
fn dispatched(function: &str) -> Option<String> {
    let (name, method) = function.strip_prefix("at::_ops::")?.split_once("::")?;
    let overload = name
        .match_indices('_')
        .find(|&(at, _)| name[at + 1..].starts_with(char::is_uppercase));
    (method.starts_with("call") || method.starts_with("redispatch")).then(|| {
        format!(
            "aten::{}",
            &name[..overload.map_or(name.len(), |(at, _)| at)]
        )
    })
}

fn native(function: &str) -> Option<String> {
    let rest = function
        .trim_start_matches("void ")
        .strip_prefix("at::native::")?;
    let name = rest
        .strip_prefix("structured_")
        .and_then(|rest| rest.split("::").next());
    Some(format!(
        "at::native::{}",
        name.unwrap_or(base_name(function))
    ))
}
