//! A function's control flow, arranged for walking backward. Instructions are named by their index.

use rustc_hash::{FxHashMap, FxHashSet};

use super::elf::Architecture;
use super::instruction::{INSTRUCTION_BYTES, Instruction, Transfer};

/// Finding the returns of all subroutines may look at each instruction this many times.
const VISITS_PER_INSTRUCTION: usize = 16;

/// A point of a backward walk.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Position {
    pub index: usize,
    /// Inside a subroutine that the walk entered at its end: the call by which it must leave.
    call: Option<usize>,
}

impl Position {
    pub fn at(index: usize) -> Self {
        Self { index, call: None }
    }
}

#[derive(Default)]
pub(super) struct Flow {
    transfers: Vec<Option<Transfer>>,
    falls_through: Vec<bool>,
    targets: FxHashMap<usize, Vec<usize>>,
    sources: FxHashMap<usize, Vec<usize>>,
    /// By a subroutine's first instruction.
    returns: FxHashMap<usize, Vec<usize>>,
}

impl Flow {
    /// `info` is the function's `.nv.info` section.
    pub fn new(code: &[Instruction], architecture: Architecture, info: &[u8]) -> Self {
        let index_of = |offset: i64| {
            let offset = usize::try_from(offset).ok()?;
            (offset % INSTRUCTION_BYTES == 0 && offset / INSTRUCTION_BYTES < code.len())
                .then_some(offset / INSTRUCTION_BYTES)
        };
        let tables = jump_tables(info);
        let mut flow = Self::default();
        for (index, instruction) in code.iter().enumerate() {
            let offset = (index * INSTRUCTION_BYTES) as i64;
            let transfer = instruction.transfer(architecture);
            flow.transfers.push(transfer);
            flow.falls_through
                .push(transfer.is_none() || instruction.is_conditional());
            let targets = match transfer {
                Some(Transfer::Jump(distance) | Transfer::Call(distance)) => {
                    &[offset + INSTRUCTION_BYTES as i64 + distance]
                }
                Some(Transfer::Indirect) => tables.get(&offset).map_or(&[][..], Vec::as_slice),
                _ => continue,
            };
            for target in targets.iter().copied().filter_map(index_of) {
                flow.targets.entry(index).or_default().push(target);
                flow.sources.entry(target).or_default().push(index);
            }
        }
        let mut visits_left = code.len() * VISITS_PER_INSTRUCTION;
        for index in 0..code.len() {
            if let Some(entry) = flow
                .callee(index)
                .filter(|entry| !flow.returns.contains_key(entry))
            {
                let returns = flow.find_returns(entry, &mut visits_left);
                flow.returns.insert(entry, returns);
            }
        }
        flow
    }

    /// Where a branch or call may go, other than to the next instruction.
    pub fn targets(&self, index: usize) -> &[usize] {
        self.targets.get(&index).map_or(&[], Vec::as_slice)
    }

    pub fn falls_through(&self, index: usize) -> bool {
        self.falls_through[index]
    }

    /// Whether it may run more or less often than the instruction before it.
    pub fn starts_block(&self, index: usize) -> bool {
        index == 0 || self.transfers[index - 1].is_some() || self.sources.contains_key(&index)
    }

    fn is_call(&self, index: usize) -> bool {
        matches!(self.transfers[index], Some(Transfer::Call(_)))
    }

    fn callee(&self, index: usize) -> Option<usize> {
        self.is_call(index)
            .then(|| self.targets(index).first().copied())?
    }

    /// ptxas also uses calls as plain jumps. Those reach no return.
    fn find_returns(&self, entry: usize, visits_left: &mut usize) -> Vec<usize> {
        let (mut returns, mut seen, mut open) = (Vec::new(), FxHashSet::default(), vec![entry]);
        while let Some(index) = open.pop() {
            if index >= self.transfers.len() || !seen.insert(index) {
                continue;
            }
            let Some(left) = visits_left.checked_sub(1 + self.targets(index).len()) else {
                break;
            };
            *visits_left = left;
            if self.transfers[index] == Some(Transfer::Return) {
                returns.push(index);
            }
            if !self.is_call(index) {
                open.extend(self.targets(index));
            }
            if self.falls_through(index) || self.is_call(index) {
                open.push(index + 1);
            }
        }
        returns
    }

    /// The instructions that can run just before this one.
    pub fn before(&self, Position { index, call }: Position) -> impl Iterator<Item = Position> {
        let previous = index.checked_sub(1);
        let straight = previous
            .filter(|&previous| self.falls_through(previous))
            .map(|index| Position { index, call });
        let returns = previous.and_then(|previous| self.returns.get(&self.callee(previous)?));
        let returns = returns.into_iter().flatten().map(move |&index| Position {
            index,
            call: previous,
        });
        let in_own_entry = call.is_some_and(|call| self.callee(call) == Some(index));
        let sources = self
            .sources
            .get(&index)
            .into_iter()
            .flatten()
            .filter_map(move |&index| match self.is_call(index) {
                true if in_own_entry => (call == Some(index)).then_some(Position::at(index)),
                _ => Some(Position { index, call }),
            });
        straight.into_iter().chain(returns).chain(sources)
    }
}

/// The targets of each indirect branch, by its offset.
///
/// An attribute is a format byte, an id byte and 16 bits, which in one format count the bytes that follow.
fn jump_tables(mut info: &[u8]) -> FxHashMap<i64, Vec<i64>> {
    const SIZED: u8 = 0x04;
    const INDIRECT_BRANCH_TARGETS: u8 = 0x34;
    let mut tables = FxHashMap::default();
    while let Some((&[format, id, low, high], rest)) = info.split_first_chunk() {
        let size = if format == SIZED {
            u16::from_le_bytes([low, high])
        } else {
            0
        };
        let Some((value, rest)) = rest.split_at_checked(size.into()) else {
            break;
        };
        info = rest;
        if id == INDIRECT_BRANCH_TARGETS {
            let mut words = value
                .as_chunks()
                .0
                .iter()
                .map(|&word| u32::from_le_bytes(word));
            while let (Some(branch), Some(count)) = (words.next(), words.nth(1)) {
                tables.insert(
                    branch.into(),
                    words.by_ref().take(count as usize).map(i64::from).collect(),
                );
            }
        }
    }
    tables
}
