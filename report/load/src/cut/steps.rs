//! Narrows a loop whose steps were found, numbered and sorted in the whole run.

use std::collections::BTreeSet;
use std::ops::Range;

use gpuprof_model::Stretch;
use gpuprof_model::intervals::Intervals;
use gpuprof_model::steps::Step;

use crate::idle::Part;

/// Keeps the steps that lie wholly in the stretch, and the parts' time within it.
/// `slow` has the positions of each phase's slow steps.
pub fn narrow_loop(
    stretch: &Stretch,
    steps: &mut Vec<Step>,
    parts: &mut Vec<(Range<u64>, Part)>,
    slow: &mut [Vec<usize>],
) {
    let positions: Vec<usize> = (0..steps.len())
        .filter(|&at| stretch.has_step(&steps[at]))
        .collect();
    steps.retain(|step| stretch.has_step(step));
    // A last step alone has no next one to be timed by.
    let summed = || steps.iter().filter(|step| step.summed);
    let phases: BTreeSet<Option<u16>> = summed().map(|step| step.phase).collect();
    let kept: Intervals = summed().map(Step::span).collect();
    for step in steps.iter_mut() {
        step.phase = step.phase.filter(|_| phases.contains(&step.phase));
    }
    for (phase, slow) in (0..).zip(slow) {
        *slow = slow
            .iter()
            .filter_map(|at| positions.binary_search(at).ok())
            .collect();
        // A slow step is explained by how it differs from the usual ones.
        let own = steps
            .iter()
            .filter(|step| step.summed && step.phase == Some(phase));
        if own.count() <= 2 * slow.len() {
            slow.clear();
        }
    }
    for (span, part) in std::mem::take(parts) {
        for piece in stretch.gpu.within(span) {
            kept.split(piece, |piece, is_kept| match part {
                Part::Phase(_) if !is_kept => parts.push((piece, Part::Between)),
                _ => parts.push((piece, part)),
            });
        }
    }
}
