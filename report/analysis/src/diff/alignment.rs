//! Which line of an edited file each line of the old one became.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gpuprof_model::Source;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

/// Past this, what is left of two very unlike files is matched by unique text alone.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// New line numbers by old ones. Lines that were removed or edited are absent.
pub type Alignment = BTreeMap<u32, u32>;

/// Many kernels share a file, which is aligned once.
#[derive(Default)]
pub struct Alignments(BTreeMap<[*const Source; 2], Alignment>);

impl Alignments {
    pub fn of(&mut self, old: &Arc<Source>, new: &Arc<Source>) -> &Alignment {
        self.0
            .entry([old, new].map(Arc::as_ptr))
            .or_insert_with(|| align(&old.lines, &new.lines))
    }
}

/// Equal lines are paired in order, so that repeated ones keep their neighbours. Then a line whose
/// text is left once on each side has moved. Spacing does not count.
fn align(old: &[String], new: &[String]) -> Alignment {
    let [old, new] = [old, new].map(|lines| {
        lines
            .iter()
            .map(|line| line.split_whitespace().collect())
            .collect::<Vec<String>>()
    });
    let deadline = Some(Instant::now() + TIME_LIMIT);
    let mut pairs = Vec::new();
    let mut left = BTreeMap::<&str, [Vec<usize>; 2]>::new();
    for step in capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline) {
        if matches!(step, DiffOp::Equal { .. }) {
            pairs.extend(step.old_range().zip(step.new_range()));
            continue;
        }
        for (side, lines, range) in [(0, &old, step.old_range()), (1, &new, step.new_range())] {
            range.for_each(|index| left.entry(&lines[index]).or_default()[side].push(index));
        }
    }
    pairs.extend(
        left.values()
            .filter_map(|[old, new]| match (&old[..], &new[..]) {
                (&[old], &[new]) => Some((old, new)),
                _ => None,
            }),
    );
    pairs
        .into_iter()
        .map(|(old, new)| (old as u32 + 1, new as u32 + 1))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn aligned(old: &str, new: &str) -> Vec<(u32, u32)> {
        let [old, new] =
            [old, new].map(|text| text.split(';').map(String::from).collect::<Vec<_>>());
        align(&old, &new).into_iter().collect()
    }

    #[test]
    fn a_repeated_line_keeps_its_neighbours() {
        assert_eq!(
            aligned("a;sync;b;sync", "sync;x;a;  sync;b;sync"),
            [(1, 3), (2, 4), (3, 5), (4, 6)]
        );
    }

    #[test]
    fn a_moved_line_is_followed_and_an_edited_one_is_not() {
        assert_eq!(
            aligned("load;a;b;c;old", "a;b;c;load;new"),
            [(1, 4), (2, 1), (3, 2), (4, 3)]
        );
    }
}
