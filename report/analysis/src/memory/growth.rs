//! Which stacks hold more from step to step.
//!
//! Each is looked at as the host begins a steady step. It grows if it gains in each third of those
//! steps, and always holds more in the last third than in the first. So a pool that fills and then
//! rests does not, nor does a buffer whose size varies.

use std::collections::BTreeMap;

use gpuprof_model::MemorySpace;
use gpuprof_model::steps::{Loop, Step};

const PARTS: usize = 3;

#[derive(Clone, Copy, Default)]
struct Course {
    held: u64,
    gains: [i128; PARTS],
    most_at_first: u64,
    least_at_last: u64,
}

/// The whole steps of the loop's most frequent phase.
fn steady(of_loop: &Loop) -> Vec<&Step> {
    let mut phases = BTreeMap::<u16, Vec<&Step>>::new();
    for step in of_loop.steps.iter().filter(|step| step.timed) {
        if let Some(phase) = step.phase {
            phases.entry(phase).or_default().push(step);
        }
    }
    (phases.into_values().max_by_key(Vec::len)).unwrap_or_default()
}

/// Bytes a step, for each of the space's stacks. `loops` are those of its process.
pub fn of(space: &MemorySpace, loops: &[&Loop]) -> Option<Vec<u64>> {
    let is_own = |it: &&&Loop| (Some(it.gpu) == space.gpu, it.steps.len());
    let steps = steady(loops.iter().max_by_key(is_own)?);
    if steps.len() < PARTS {
        return None;
    }
    let mut courses = vec![Course::default(); space.stacks.len()];
    let (mut changes, mut changed) = (space.changes().peekable(), Vec::new());
    let mut last_part = None;
    for (position, step) in steps.iter().enumerate() {
        let part = position * PARTS / steps.len();
        while let Some((_, at, bytes)) = changes.next_if(|next| next.0 < step.host_start_ns) {
            courses[at].held = bytes;
            changed.push(at);
        }
        if last_part.replace(part) != Some(part) {
            changed.extend(0..courses.len());
            (courses.iter_mut()).for_each(|course| course.least_at_last = u64::MAX);
        }
        for at in changed.drain(..) {
            let course = &mut courses[at];
            course.least_at_last = course.least_at_last.min(course.held);
            if part == 0 {
                course.most_at_first = course.most_at_first.max(course.held);
            }
        }
        while let Some((_, at, bytes)) = changes.next_if(|next| next.0 < step.host_end_ns) {
            let before = std::mem::replace(&mut courses[at].held, bytes);
            courses[at].gains[part] += i128::from(bytes) - i128::from(before);
            changed.push(at);
        }
    }
    let per_step = |course: &Course| {
        let grows = course.gains.iter().all(|&gain| gain > 0)
            && course.least_at_last > course.most_at_first;
        let mean = course.gains.iter().sum::<i128>() / steps.len() as i128;
        u64::try_from(mean.max(1)).map_or(0, |mean| if grows { mean } else { 0 })
    };
    Some(courses.iter().map(per_step).collect())
}
