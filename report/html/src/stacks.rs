//! Host stacks as a tree, since most share their outer frames.

use gpuprof_model::call_site;
use gpuprof_model::{Frame, FrameId, FrameKind, Profile, StackId};
use gpuprof_terms::format::shortened;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::list;

pub fn value(profile: &Profile) -> Value {
    let mut nodes: FxHashMap<(Option<usize>, FrameId), usize> = FxHashMap::default();
    let (mut node_parents, mut node_frames) = (Vec::new(), Vec::new());
    let stacks = list(StackId::all(profile), |(id, stack)| {
        let innermost = stack.frames.iter().fold(None, |parent, &frame| {
            Some(*nodes.entry((parent, frame)).or_insert_with(|| {
                node_parents.push(parent);
                node_frames.push(frame.0);
                node_frames.len() - 1
            }))
        });
        let site = call_site(profile, Some(id)).map(|frame| frame.0);
        json!([innermost, site, stack.borrowed, stack.truncated])
    });
    json!({ "frames": list(&profile.frames, frame), "node_parents": node_parents, "node_frames": node_frames, "stacks": stacks })
}

fn frame(frame: &Frame) -> Value {
    json!({
        "name": shortened(&frame.short_name(), 200),
        "file": frame.file.as_deref(),
        "line": frame.line,
        "image": frame.image_name(),
        "python": frame.kind == FrameKind::Python,
    })
}
