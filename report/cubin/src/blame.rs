//! Finds the instructions that a stalled instruction waits for.

use std::collections::VecDeque;
use std::hash::Hash;

use rustc_hash::FxHashSet;

use super::flow::Position;
use super::instruction::{Instruction, SCOREBOARDS};
use super::kind::InstructionKind;
use super::machine_code::{MachineCode, offset_of};
use super::split::split_samples;

/// One search looks at no more instructions than this, nearest first.
const SEARCH_STEPS: usize = 8192;
/// A wait is shared among no more instructions than this.
const MAX_CAUSES: usize = 256;
/// How much one issue sample per instruction outweighs none.
const WEIGHT_PER_ISSUE: f64 = 16.0;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Blame {
    /// This stall reason is not a wait for another instruction. For a throttle see [`MachineCode::queue_of`].
    Itself,
    /// It is such a wait, and no instruction was found that explains it.
    NotFound,
    /// Never empty. The samples add up to those that were given, and none is zero unless that is.
    Causes(Vec<Cause>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cause {
    pub offset: u64,
    pub kind: InstructionKind,
    pub samples: u64,
}

/// The hardware calls a wait long when it is for the unit that serves global memory and textures.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wait {
    Long,
    Short,
}

/// How well a setter explains a wait. Only the best that were found share the blame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Result,
    /// It holds its operands, or its kind can cause either wait.
    Likely,
    Possible,
}

#[derive(Clone, Copy)]
struct Setter {
    index: usize,
    until_written: bool,
}

/// What a backward walk knows of the setters that it has yet to meet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pending {
    /// The stalled `DEPBAR` does not wait for this many of the latest.
    spared: u8,
    /// An earlier `DEPBAR` left no more than this many running.
    at_most: Option<u8>,
}

impl MachineCode {
    /// Shares the samples of one stall reason, named like `long_scoreboard`, among their causes.
    ///
    /// Pass an offset's total, not one batch at a time: each call rounds.
    pub fn blame(&self, offset: u64, stall: &str, samples: u64) -> Blame {
        let search: fn(&Self, usize) -> Vec<usize> = match stall {
            "long_scoreboard" => |code, index| code.scoreboard_causes(index, Wait::Long),
            "short_scoreboard" => |code, index| code.scoreboard_causes(index, Wait::Short),
            "barrier" => |code, index| code.latest(index, Instruction::is_waiting_barrier),
            "membar" => {
                |code, index| code.latest(index, |other| other.kind() == InstructionKind::Fence)
            }
            _ => return Blame::Itself,
        };
        let mut causes = self
            .index_at(offset)
            .map_or(Vec::new(), |index| search(self, index));
        let mut seen = FxHashSet::default();
        causes.retain(|&index| seen.insert(index));
        if causes.is_empty() {
            return Blame::NotFound;
        }
        let weight = |&index: &usize| (self.issues[index] * WEIGHT_PER_ISSUE + 1.0) as u64;
        let weights: Vec<_> = causes.iter().map(weight).collect();
        let shares = causes.into_iter().zip(split_samples(samples, &weights));
        let shares = shares.filter(|&(_, share)| share > 0 || samples == 0);
        Blame::Causes(
            shares
                .map(|(index, samples)| Cause {
                    offset: offset_of(index),
                    kind: self.instructions[index].kind(),
                    samples,
                })
                .collect(),
        )
    }

    /// Visits what can run before `start`, nearest first. A path ends where `visit` returns `None`.
    fn walk_back<State: Copy + Eq + Hash>(
        &self,
        start: usize,
        state: State,
        mut visit: impl FnMut(usize, State) -> Option<State>,
    ) {
        let mut seen = FxHashSet::default();
        let mut open = VecDeque::from([(Position::at(start), state)]);
        let mut steps = 0..SEARCH_STEPS;
        while let Some((after, state)) = open.pop_front() {
            for (position, _) in self.flow.before(after).zip(&mut steps) {
                if seen.insert((position, state)) {
                    open.extend(visit(position.index, state).map(|state| (position, state)));
                }
            }
            if steps.is_empty() {
                return;
            }
        }
    }

    fn just_before(&self, index: usize) -> impl Iterator<Item = usize> {
        self.flow
            .before(Position::at(index))
            .map(|position| position.index)
            .take(SEARCH_STEPS)
    }

    /// A warp that a barrier or fence holds is sampled at the instruction after it.
    fn latest(&self, stalled: usize, holds: fn(Instruction) -> bool) -> Vec<usize> {
        let holds = |index: usize| holds(self.instructions[index]);
        let mut found: Vec<_> = self
            .just_before(stalled)
            .filter(|&index| holds(index))
            .collect();
        if found.is_empty() && holds(stalled) {
            found.push(stalled);
        } else if found.is_empty() {
            self.walk_back(stalled, (), |index, ()| {
                found.extend(holds(index).then_some(index));
                (!holds(index)).then_some(())
            });
        }
        found
    }

    fn scoreboard_causes(&self, stalled: usize, wait: Wait) -> Vec<usize> {
        let mut setters = Vec::new();
        for scoreboard in 0..SCOREBOARDS {
            if self.instructions[stalled].waits_for(scoreboard) {
                self.find_setters(stalled, scoreboard, 0, &mut setters);
            }
            // A warp in a `DEPBAR` may be sampled there or at the instruction after it.
            let depbar =
                |index: usize| Some((index, self.instructions[index].leaves_pending(scoreboard)?));
            if let Some((index, spared)) =
                depbar(stalled).or_else(|| self.just_before(stalled).find_map(depbar))
            {
                self.find_setters(index, scoreboard, spared, &mut setters);
            }
        }
        let holds_next = |&index: &usize| {
            let instruction = self.instructions[index];
            instruction.runs_alone() && instruction.kind() != InstructionKind::Other
        };
        setters.extend(
            self.just_before(stalled)
                .filter(holds_next)
                .map(|index| Setter {
                    index,
                    until_written: true,
                }),
        );
        let fit = |setter: &Setter| {
            fit(
                self.instructions[setter.index].kind(),
                setter.until_written,
                wait,
            )
        };
        let Some(best) = setters.iter().filter_map(fit).min() else {
            return Vec::new();
        };
        let causes = setters.iter().filter(|setter| fit(setter) == Some(best));
        causes
            .flat_map(|setter| self.stands_for(setter.index))
            .take(MAX_CAUSES)
            .collect()
    }

    /// Adds the instructions that may still hold `scoreboard` when `waiter` is reached.
    fn find_setters(&self, waiter: usize, scoreboard: u8, spared: u8, found: &mut Vec<Setter>) {
        let mut listed = FxHashSet::default();
        self.walk_back(
            waiter,
            Pending {
                spared,
                at_most: None,
            },
            |index, mut pending| {
                let instruction = self.instructions[index];
                let until_written = instruction.sets_until_written(scoreboard);
                if (until_written || instruction.sets_until_read(scoreboard))
                    && !instruction.never_runs()
                {
                    if pending.spared == 0 && listed.insert(index) {
                        found.push(Setter {
                            index,
                            until_written,
                        });
                    }
                    pending.spared = pending.spared.saturating_sub(1);
                    pending.at_most = pending.at_most.map(|count| count - 1);
                }
                if let Some(left) = instruction.leaves_pending(scoreboard) {
                    pending.at_most = Some(pending.at_most.map_or(left, |count| count.min(left)));
                }
                // An instruction waits before it sets, so it may be a cause and still end the path.
                (!instruction.waits_for(scoreboard) && pending.at_most != Some(0))
                    .then_some(pending)
            },
        );
    }

    /// The copies of the group that a setter ends, or else the setter itself.
    fn stands_for(&self, setter: usize) -> Vec<usize> {
        let mut copies = Vec::new();
        if self.instructions[setter].ends_copy_group() {
            self.walk_back(setter, (), |index, ()| {
                copies.extend(self.instructions[index].is_grouped_copy().then_some(index));
                (!self.instructions[index].ends_copy_group()).then_some(())
            });
        }
        if copies.is_empty() {
            vec![setter]
        } else {
            copies
        }
    }
}

fn fit(kind: InstructionKind, until_written: bool, wait: Wait) -> Option<Fit> {
    use InstructionKind::*;
    let (usual, only_that) = match kind {
        GlobalLoad | GlobalStore | LocalLoad | LocalStore | Texture | AsyncCopy => {
            (Wait::Long, until_written)
        }
        // A generic pointer may lead to shared memory.
        GenericLoad | GenericStore | Atomic => (Wait::Long, false),
        SharedLoad | SharedStore | SharedAtomic | SpecialFunction | Conversion | BitCount
        | Fp64 | Shuffle | SpecialRegister => (Wait::Short, true),
        ConstantLoad | MatrixMultiply | Barrier => (Wait::Short, false),
        AsyncBarrier | Fence | Other => return Some(Fit::Likely),
    };
    match (usual == wait, until_written) {
        (true, true) => Some(Fit::Result),
        (true, false) => Some(Fit::Likely),
        (false, _) => (!only_that).then_some(Fit::Possible),
    }
}
