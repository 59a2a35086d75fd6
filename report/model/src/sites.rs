//! The one frame that stands for a stack.

use crate::fold::{Role, role};
use crate::host::{Frame, FrameKind, LINUX_KERNEL};
use crate::ids::{FrameId, StackId};
use crate::profile::Profile;

const LIBRARY_FOLDERS: &[&str] = &[
    "/site-packages/",
    "/dist-packages/",
    "/lib/python3",
    "/usr/include/",
    "/include/c++/",
    "/rustc/",
    "/.cargo/registry/",
    "<frozen ",
];
/// A trace names files from their package on.
const LIBRARY_PACKAGES: &[&str] = &[
    "torch/",
    "triton/",
    "numpy/",
    "contextlib.py",
    "threading.py",
    "queue.py",
    "multiprocessing/",
    "selectors.py",
    "typing.py",
];
const LIBRARY_IMAGES: &[&str] = &[
    "libcublas",
    "libcudnn",
    "libcufft",
    "libcusparse",
    "libcusolver",
    "libcurand",
    "libnccl",
    "libnvrtc",
    "libnvJitLink",
    "libtorch",
    "libc10",
    "libmpi",
    "libopen-pal",
    "mca_",
];
const LIBRARY_SCOPES: &[&str] = &[
    "std::",
    "core::",
    "alloc::",
    "thrust::",
    "cub::",
    "cudarc::",
    "<cudarc::",
];

fn is_library(frame: &Frame) -> bool {
    let in_folder = |path: &str| LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder));
    let in_package = |path: &str| LIBRARY_PACKAGES.iter().any(|start| path.starts_with(start));
    // Of the frames of a trace that have no file, only annotations are the user's.
    let is_pytorchs = |name: &str| {
        name.contains("::")
            || name.starts_with('<')
            || name.starts_with("nn.Module")
            || name == "record_param_comms"
    };
    let is_traced = || {
        frame
            .file
            .as_deref()
            .map_or_else(|| is_pytorchs(&frame.function), in_package)
    };
    frame.file.as_deref().is_some_and(in_folder)
        || frame.kind == FrameKind::Python && is_traced()
        || LIBRARY_IMAGES
            .iter()
            .any(|image| frame.image_name().starts_with(image))
        || LIBRARY_SCOPES
            .iter()
            .any(|scope| frame.function.starts_with(scope))
}

/// How well a frame stands for its stack: higher is better, and 0 is not at all.
fn fitness(frame: &Frame) -> u8 {
    match role(frame) {
        Role::Python if !is_library(frame) => 4,
        Role::Python => 3,
        _ if frame.image.is_none() => (*frame.function == *LINUX_KERNEL).into(),
        Role::Program if !is_library(frame) => 2,
        Role::System => 0,
        _ => 1,
    }
}

/// The innermost frame of the user's own code: a line of the script if there is one, and no library
/// frame unless there is nothing else. `None` where only the system's frames are known.
pub fn call_site(profile: &Profile, stack: Option<StackId>) -> Option<FrameId> {
    let frames = &profile[stack?].frames;
    // Judging a frame takes many comparisons of text, so only those that can win are judged.
    let python = frames
        .iter()
        .any(|&id| profile[id].kind == FrameKind::Python);
    let best = if python { 4 } else { 2 };
    let rivals = frames
        .iter()
        .filter(|&&id| !python || profile[id].kind == FrameKind::Python);
    let mut fittest = (0, None);
    for &id in rivals.rev() {
        match fitness(&profile[id]) {
            own if own == best => return Some(id),
            own if own > fittest.0 => fittest = (own, Some(id)),
            _ => {}
        }
    }
    fittest.1
}

/// The [`call_site`] of every stack, by [`StackId::index`]. Each frame is judged once.
pub fn call_sites(profile: &Profile) -> Vec<Option<FrameId>> {
    let fitness: Vec<u8> = profile.frames.iter().map(fitness).collect();
    let site = |frames: &[FrameId]| {
        let fittest = frames.iter().max_by_key(|frame| fitness[frame.index()]);
        fittest.copied().filter(|frame| fitness[frame.index()] > 0)
    };
    profile
        .stacks
        .iter()
        .map(|stack| site(&stack.frames))
        .collect()
}
