//! Host stacks as a tree.

use gpuprof_model::{FrameId, FrameKind, StackId};
use gpuprof_report_types::page::{StackTree, TreeFrame};
use rustc_hash::FxHashMap;

use crate::context::Context;

pub fn tree(cx: &Context) -> StackTree {
    let mut nodes: FxHashMap<(Option<u32>, FrameId), u32> = FxHashMap::default();
    let (mut node_parents, mut node_frames) = (Vec::new(), Vec::new());
    let stacks = StackId::all(cx.profile).map(|(id, stack)| {
        let innermost = stack.frames.iter().fold(None, |parent, &frame| {
            Some(*nodes.entry((parent, frame)).or_insert_with(|| {
                node_parents.push(parent);
                node_frames.push(frame.0);
                node_frames.len() as u32 - 1
            }))
        });
        let site = cx.labels.site(Some(id)).map(|frame| frame.0);
        (innermost, site, stack.borrowed, stack.truncated)
    });
    let frames = FrameId::all(cx.profile).map(|(id, frame)| TreeFrame {
        label: cx.labels.frame(id).label.clone(),
        origin: (frame.file.as_deref().or(frame.image.as_deref()))
            .unwrap_or_default()
            .into(),
        python: frame.kind == FrameKind::Python,
    });
    StackTree {
        stacks: stacks.collect(),
        frames: frames.collect(),
        node_parents,
        node_frames,
    }
}
