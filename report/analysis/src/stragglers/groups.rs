//! Which ranks do like work. The stages of a pipeline do not, and none is slow for taking longer.

use std::collections::BTreeMap;

use super::mix::Mix;

/// Past this many kinds of rank, each further one stands alone.
const MOST_KINDS: usize = 128;

/// A kernel that only one rank runs may be just what makes it late. But where the ranks send to each
/// other, they may be stages that run the same kernels more or less often.
fn are_alike(a: &Mix, b: &Mix, may_be_stages: bool) -> bool {
    let common = [a.time_in_common(b), b.time_in_common(a)];
    match may_be_stages {
        true => common.iter().all(|&share| share >= 0.95) && a.launches_in_common(b) >= 0.9,
        false => common.iter().any(|&share| share >= 0.75),
    }
}

/// Each rank is in one, and all rise.
pub fn like_work(mixes: &BTreeMap<u32, Mix>, may_be_stages: bool) -> Vec<Vec<u32>> {
    let mut groups: Vec<Vec<u32>> = Vec::new();
    for (&rank, mix) in mixes {
        let mut kinds = groups.iter_mut().take(MOST_KINDS);
        match kinds.find(|group| are_alike(&mixes[&group[0]], mix, may_be_stages)) {
            Some(group) => group.push(rank),
            None => groups.push(vec![rank]),
        }
    }
    groups
}
