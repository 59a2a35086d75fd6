//! Notes on host code that has no names. Only the code that a report points at matters.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::call_site;
use gpuprof_model::names::file_name;
use gpuprof_model::{FrameKind, Note, Profile, StackId, Text, ThreadState};
use gpuprof_record::resolved::ImageState;
use gpuprof_terms::format::name_list;
use rustc_hash::FxHashMap;

use crate::note::note;

pub fn of_symbols(profile: &Profile, images: &FxHashMap<Text, Option<ImageState>>) -> Vec<Note> {
    let launching = profile
        .work
        .iter()
        .filter_map(|work| profile[work.site?].stack);
    let running = || {
        profile
            .host
            .iter()
            .filter(|total| total.state == ThreadState::Running)
    };
    let notable_ns = gpuprof_terms::sum::total(running().map(|total| total.time_ns)) / 20;
    let hot = running()
        .filter(|total| total.time_ns > notable_ns)
        .map(|total| total.stack);
    let stacks: BTreeSet<StackId> = launching.chain(hot).collect();

    let mut troubled: BTreeMap<(&str, &str), BTreeSet<&str>> = BTreeMap::new();
    for frame in stacks
        .iter()
        .filter_map(|&stack| call_site(profile, Some(stack)))
        .map(|frame| &profile[frame])
    {
        let Some(image) = frame
            .image
            .as_ref()
            .filter(|_| frame.kind == FrameKind::Unnamed)
        else {
            continue;
        };
        let trouble = match images.get(image).copied().flatten() {
            Some(ImageState::DebugInfo | ImageState::Symbols) => continue,
            Some(ImageState::Stripped) => (
                "host_stripped",
                "it is stripped. Build it with -g and do not strip it, or install its debug files",
            ),
            Some(ImageState::Rebuilt) => {
                ("host_rebuilt", "it was rebuilt after the run. Record again")
            }
            Some(ImageState::Missing) => (
                "host_missing",
                "it is no longer there. Report on the machine that ran it",
            ),
            None => (
                "host_unresolved",
                "its symbols were never looked up. On the machine that ran it, run `gpuprof report --resolve`",
            ),
        };
        troubled
            .entry(trouble)
            .or_default()
            .insert(file_name(image));
    }
    let mut notes: Vec<Note> = (troubled.into_iter())
        .map(|((code, why), images)| {
            note(
                code,
                format!(
                    "Host code in {} has addresses instead of names: {why}.",
                    name_list(images, 3)
                ),
            )
        })
        .collect();
    if stacks.iter().any(|&stack| profile[stack].truncated) {
        notes.push(note("stacks_truncated", "Some host stacks lack their outermost frames: they were too deep, or passed through code with no unwind tables. Their innermost frames are right."));
    }
    notes
}
