//! Recognizes a stack that has been unwound before, without unwinding it again.
//!
//! A walk depends only on the stack pointer and on the words that it reads, and each word decides which
//! is read next. So the walks of a thread form a tree. Its edges are stored as runs of slots with the
//! values that they held, and checking a run is one independent load a frame.

use rustc_hash::FxHashMap;

use crate::unwind::SlotValue;

/// 4 MB.
const MAX_CHECKS: usize = 1 << 18;
/// A run is checked this many slots at a time, which spreads the cost of the loop.
const GROUP: usize = 4;
/// Where the runs that start a walk branch off, by stack pointer.
const ROOT: u32 = u32::MAX;

/// Where a stack left the known ones.
#[derive(Debug)]
pub struct Fork {
    branch: (u32, u64),
    /// How many of its reads lead up to there.
    known_reads: usize,
}

/// Its groups, and what the stack that passes them all stands for.
struct Run<T> {
    start: u32,
    end: u32,
    leaf: T,
}

pub struct Trie<T> {
    /// A run's last group is filled up with its last check.
    groups: Vec<[SlotValue; GROUP]>,
    /// From a check that failed and the value found, to the run that goes on from there.
    branches: FxHashMap<(u32, u64), Run<T>>,
}

impl<T> Default for Trie<T> {
    fn default() -> Self {
        Self {
            groups: Vec::new(),
            branches: FxHashMap::default(),
        }
    }
}

impl<T: Copy> Trie<T> {
    /// `read` is asked only for slots that a walk from `sp` has read before.
    #[inline(always)]
    pub fn find(&self, sp: u64, mut read: impl FnMut(u64) -> u64) -> Result<T, Fork> {
        let mut fork = Fork {
            branch: (ROOT, sp),
            known_reads: 0,
        };
        while let Some(run) = self.branches.get(&fork.branch) {
            let groups = &self.groups[run.start as usize..run.end as usize];
            let mut holds = |check: &SlotValue| read(check.slot) == check.value;
            let passes = |[a, b, c, d]: &&[_; GROUP]| holds(a) && holds(b) && holds(c) && holds(d);
            let passed = groups.iter().take_while(passes).count();
            let Some(group) = groups.get(passed) else {
                return Ok(run.leaf);
            };
            // A word that has changed back is in no frame of this thread, and the run is learnt anew.
            let Some(within) = group.iter().position(|check| !holds(check)) else {
                break;
            };
            let index = passed * GROUP + within;
            fork.branch = (
                run.start * GROUP as u32 + index as u32,
                read(group[within].slot),
            );
            fork.known_reads += index + 1;
        }
        Err(fork)
    }

    /// `reads` are those of the walk for which `find` gave `fork`.
    pub fn insert(&mut self, fork: Fork, reads: &[SlotValue], leaf: T) {
        let Some(checks) = reads.get(fork.known_reads..) else {
            return;
        };
        let start = self.groups.len() as u32;
        let filled = |some: &[SlotValue]| std::array::from_fn(|at| some[at.min(some.len() - 1)]);
        self.groups.extend(checks.chunks(GROUP).map(filled));
        let end = self.groups.len() as u32;
        self.branches.insert(fork.branch, Run { start, end, leaf });
    }

    pub fn is_full(&self) -> bool {
        self.groups.len() * GROUP > MAX_CHECKS - 1024 || self.branches.len() > MAX_CHECKS / 8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A toy unwinder: a word is the distance to the next one, and 0 ends the stack.
    fn reads(stack: &[u64], sp: u64) -> Vec<SlotValue> {
        let at = |slot: u64| {
            Some(SlotValue {
                slot,
                value: *stack.get(slot as usize)?,
            })
        };
        std::iter::successors(at(sp), |read| {
            at(read.slot + read.value).filter(|_| read.value > 0)
        })
        .collect()
    }

    #[test]
    fn two_stacks_share_a_path_exactly_when_their_walks_are_equal() {
        let (mut trie, mut seen) = (Trie::default(), Vec::<(Vec<SlotValue>, usize)>::new());
        for number in 0..3u64.pow(7) {
            let stack: Vec<u64> = (0..7).map(|digit| number / 3u64.pow(digit) % 3).collect();
            for sp in 1..3 {
                let walk = reads(&stack, sp);
                let before = seen
                    .iter()
                    .find(|(reads, _)| *reads == walk)
                    .map(|&(_, path)| path);
                let found = trie.find(sp, |slot| stack[slot as usize]);
                assert_eq!(found.as_ref().ok(), before.as_ref());
                if let Err(fork) = found {
                    trie.insert(fork, &walk, seen.len());
                    seen.push((walk, seen.len()));
                }
            }
        }
        assert!(seen.len() > 50);
    }
}
