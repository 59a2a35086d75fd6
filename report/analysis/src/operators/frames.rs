//! The operator of work that is in no operator's range, read from the native frames of its launch.

use gpuprof_model::names::base_name;
use gpuprof_model::{Profile, StackId};

/// The innermost.
pub fn operator_of(profile: &Profile, stack: StackId) -> Option<String> {
    let functions = || profile.frames_of(Some(stack)).map(|frame| &*frame.function);
    (functions().rev().find_map(dispatched)).or_else(|| functions().find_map(native))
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
