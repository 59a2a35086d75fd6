//! The frames of host samples and of allocations.

use gpuprof_analysis::self_frame;
use gpuprof_model::{FrameId, Profile, StackId};

/// A frame to put outermost, which says what the host frames lack.
pub fn missing(profile: &Profile, stack: Option<StackId>) -> Option<&'static str> {
    match stack.map(|stack| &profile[stack]) {
        Some(stack) if !stack.frames.is_empty() => {
            stack.truncated.then_some("[outer frames missing]")
        }
        _ => Some("[no host stack]"),
    }
}

/// Outermost first, down to the function that the report counts the sample for.
pub fn sample_frames(profile: &Profile, stack: StackId) -> Vec<FrameId> {
    let mut frames = profile[stack].frames.clone();
    let own = self_frame(profile, stack);
    frames.extend(own.filter(|own| frames.last() != Some(own)));
    frames
}
