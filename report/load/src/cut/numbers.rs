//! A phase keeps its number under a cut.

use gpuprof_model::Profile;
use gpuprof_model::steps::Loop;

/// `whole` is the same profile without its cut, if it has one.
pub fn number_phases(part: &mut Profile, whole: Option<&Profile>) {
    for position in 0..part.steps.phases.len() {
        let in_whole = whole.and_then(|whole| position_in(whole, part, position));
        part.steps.phases[position].number = in_whole.unwrap_or(position) as u32 + 1;
    }
}

fn position_in(whole: &Profile, part: &Profile, position: usize) -> Option<usize> {
    let typical = part.steps.phases[position].typical;
    let (own, step) = (&part.steps.loops[typical.of_loop], &part.steps[typical]);
    let is_same = |other: &&Loop| {
        whole[other.process].file == part[own.process].file
            && whole[other.gpu].device.uuid == part[own.gpu].device.uuid
    };
    let loops = whole.steps.loops.iter().filter(is_same);
    let mut steps = loops.flat_map(|other| &other.steps);
    let same = steps
        .find(|other| (other.number, other.duration_ns()) == (step.number, step.duration_ns()))?;
    same.phase.map(usize::from)
}
