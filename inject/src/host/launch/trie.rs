//! Recognizes a stack that has been unwound before, without unwinding it again.
//!
//! A walk depends only on the stack pointer and on the words that it reads, and each word decides which
//! is read next. So the walks of a thread form a tree. Its edges are stored as runs of slots with the
//! values that they held, and checking a run is one independent load a frame.

use rustc_hash::FxHashMap;

use crate::host::unwind::SlotValue;

/// 4 MB.
const MAX_CHECKS: usize = 1 << 18;
/// The slot of the entry that ends a run.
const END: u64 = 0;
/// Where the runs that start a walk branch off, by stack pointer.
const ROOT: u32 = u32::MAX;

/// Names one native stack until the trie is cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PathId(u32);

/// Where a stack left the known ones.
#[derive(Debug)]
pub struct Fork {
    branch: (u32, u64),
    /// How many of its reads lead up to there.
    known_reads: usize,
}

#[derive(Default)]
pub struct Trie {
    checks: Vec<SlotValue>,
    /// From a check that failed and the value found, to the run that goes on from there.
    branches: FxHashMap<(u32, u64), u32>,
}

impl Trie {
    /// `read` is asked only for slots that a walk from `sp` has read before.
    #[inline]
    pub fn find(&self, sp: u64, read: impl Fn(u64) -> u64) -> Result<PathId, Fork> {
        let mut fork = Fork {
            branch: (ROOT, sp),
            known_reads: 0,
        };
        'runs: while let Some(&start) = self.branches.get(&fork.branch) {
            for (index, check) in self.checks[start as usize..].iter().enumerate() {
                if check.slot == END {
                    return Ok(PathId(start));
                }
                let value = read(check.slot);
                if value != check.value {
                    fork.branch = (start + index as u32, value);
                    fork.known_reads += index + 1;
                    continue 'runs;
                }
            }
            break;
        }
        Err(fork)
    }

    /// `reads` are those of the walk for which `find` gave `fork`.
    pub fn insert(&mut self, fork: Fork, reads: &[SlotValue]) -> Option<PathId> {
        let start = self.checks.len() as u32;
        self.checks.extend(reads.get(fork.known_reads..)?);
        self.checks.push(SlotValue {
            slot: END,
            value: 0,
        });
        self.branches.insert(fork.branch, start);
        Some(PathId(start))
    }

    pub fn is_full(&self) -> bool {
        self.checks.len() > MAX_CHECKS - 1024 || self.branches.len() > MAX_CHECKS / 8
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
        let (mut trie, mut seen) = (Trie::default(), Vec::<(Vec<SlotValue>, PathId)>::new());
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
                    let path = trie.insert(fork, &walk).unwrap();
                    assert!(seen.iter().all(|&(_, other)| other != path));
                    seen.push((walk, path));
                }
            }
        }
        assert!(seen.len() > 50);
    }
}
