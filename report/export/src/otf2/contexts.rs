//! Regions for what the profile names, and paths through the tree of calling contexts.

use gpuprof_model::{Profile, StackId, Work};

use super::definitions::{Context, Definitions, Paradigm, Place, Role, UNDEFINED};
use crate::tracks::{self, Subject};

/// One node of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub context: u32,
    pub region: u32,
}

/// Outermost first, below `parent`. It has one step, or for a sample one for each frame, and is never empty.
pub fn path(
    profile: &Profile,
    definitions: &mut Definitions,
    subject: Subject,
    parent: u32,
) -> Vec<Step> {
    let mut region = |name: &str, role, paradigm| {
        vec![(
            definitions.region(name, name, role, paradigm, None),
            UNDEFINED,
        )]
    };
    let nodes = match subject {
        Subject::Range(range) => region(
            &tracks::range_name(&profile[range]),
            Role::Code,
            Paradigm::User,
        ),
        Subject::Call(site) => region(
            tracks::call_name(&profile[site]),
            Role::Wrapper,
            Paradigm::Cuda,
        ),
        Subject::Op(shape) => match profile[shape].work {
            Work::Kernel(kernel, _) => {
                let kernel = &profile[kernel];
                // Its hottest line, as the kernel's own code has it.
                let file = kernel.lines.first().map(|line| &*line.outermost().file);
                let (name, symbol) = (&kernel.name, &kernel.symbol);
                let region = definitions.region(name, symbol, Role::Function, Paradigm::Cuda, file);
                vec![(region, UNDEFINED)]
            }
            Work::Transfer(kind, _) => region(&kind.describe(), Role::DataTransfer, Paradigm::Cuda),
        },
        Subject::Sample(stack) => frames(profile, definitions, stack),
    };
    let descend = |parent: &mut u32, (region, place)| {
        *parent = definitions
            .contexts
            .of(&Context {
                region,
                place,
                parent: *parent,
            })
            .0;
        Some(Step {
            context: *parent,
            region,
        })
    };
    nodes.into_iter().scan(parent, descend).collect()
}

/// Each frame's region and place, down to where the sample really fell.
fn frames(profile: &Profile, definitions: &mut Definitions, stack: StackId) -> Vec<(u32, u32)> {
    let stack = &profile[stack];
    let folded_leaf = stack
        .leaf
        .iter()
        .filter(|&leaf| stack.frames.last() != Some(leaf));
    let mut node = |function: &str, file: Option<&str>, line: Option<u32>| {
        let place = file.zip(line).map(|(file, line)| Place {
            file: definitions.string(file),
            line,
        });
        let place = place.map_or(UNDEFINED, |place| definitions.places.of(&place).0);
        (
            definitions.region(function, function, Role::Function, Paradigm::Sampling, file),
            place,
        )
    };
    let frames = stack
        .frames
        .iter()
        .chain(folded_leaf)
        .map(|&frame| &profile[frame]);
    let mut nodes: Vec<_> = frames
        .map(|frame| node(&frame.function, frame.file.as_deref(), frame.line))
        .collect();
    if nodes.is_empty() {
        nodes.push(node("[unknown]", None, None));
    }
    nodes
}

/// One more than the number of regions entered since the previous sample. A region that is only at
/// another line has made progress, and was not entered again.
pub fn unwind_distance(previous: &[Step], path: &[Step]) -> u32 {
    let same = previous
        .iter()
        .zip(path)
        .take_while(|(old, new)| old == new)
        .count();
    let moved = previous
        .get(same)
        .zip(path.get(same))
        .is_some_and(|(old, new)| old.region == new.region);
    (path.len() - same - usize::from(moved)) as u32 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distance_counts_the_regions_entered() {
        let [main, step, step_later, leaf] =
            [(0, 0), (1, 1), (2, 1), (3, 2)].map(|(context, region)| Step { context, region });
        assert_eq!(unwind_distance(&[], &[main, step]), 3);
        assert_eq!(unwind_distance(&[main, step], &[main, step]), 1);
        assert_eq!(unwind_distance(&[main, step], &[main]), 1);
        assert_eq!(unwind_distance(&[main], &[main, step]), 2);
        assert_eq!(unwind_distance(&[main, step], &[main, step_later, leaf]), 2);
    }
}
