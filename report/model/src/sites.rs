//! The one frame that stands for a stack.

use crate::fold::{Role, role};
use crate::host::{Frame, FrameKind};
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
    frame.file.as_deref().is_some_and(in_folder)
        || LIBRARY_IMAGES
            .iter()
            .any(|image| frame.image_name().starts_with(image))
        || LIBRARY_SCOPES
            .iter()
            .any(|scope| frame.function.starts_with(scope))
}

/// The innermost frame of the user's own code: a line of the script if there is one, and no library
/// frame unless there is nothing else. `None` where only the system's frames are known.
pub fn call_site(profile: &Profile, stack: Option<StackId>) -> Option<FrameId> {
    let frames = &profile[stack?].frames;
    let innermost = |wanted: &dyn Fn(&Frame) -> bool| {
        frames
            .iter()
            .rev()
            .copied()
            .find(|&id| wanted(&profile[id]))
    };
    innermost(&|frame| frame.kind == FrameKind::Python && !is_library(frame))
        .or_else(|| innermost(&|frame| frame.kind == FrameKind::Python))
        .or_else(|| {
            innermost(&|frame| {
                frame.image.is_some() && role(frame) == Role::Program && !is_library(frame)
            })
        })
        .or_else(|| innermost(&|frame| frame.image.is_some() && role(frame) != Role::System))
}
