//! A function's decoded instructions.

use super::elf::Architecture;
use super::flow::Flow;
use super::instruction::{INSTRUCTION_BYTES, Instruction};
use super::kind::InstructionKind;

/// Those whose encoding has been checked against nvdisasm. sm_101 is the earlier name of sm_110.
const KNOWN_ARCHITECTURES: [u32; 14] = [
    75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 107, 110, 120, 121,
];

/// How much one issue sample per instruction outweighs none.
const WEIGHT_PER_ISSUE: u64 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "gpuprof cannot decode {0} code, so stalls stay on the lines that wait and have no causes; a newer gpuprof may know it"
)]
pub struct UnknownArchitecture(pub Architecture);

/// Offsets are bytes from the function's start, as in PC samples.
pub struct MachineCode {
    pub(super) instructions: Vec<Instruction>,
    pub(super) flow: Flow,
    /// How often each instruction runs, relative to the others. Never zero.
    pub(super) weights: Vec<u64>,
}

impl MachineCode {
    pub(super) fn decode(
        code: &[u8],
        info: &[u8],
        architecture: Architecture,
    ) -> Result<Self, UnknownArchitecture> {
        if !KNOWN_ARCHITECTURES.contains(&architecture.0) {
            return Err(UnknownArchitecture(architecture));
        }
        let instructions: Vec<_> = code
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(Instruction::new)
            .collect();
        Ok(Self {
            flow: Flow::new(&instructions, architecture, info),
            weights: vec![1; instructions.len()],
            instructions,
        })
    }

    pub(super) fn index_at(&self, offset: u64) -> Option<usize> {
        let offset = usize::try_from(offset).ok()?;
        Some(offset / INSTRUCTION_BYTES)
            .filter(|&index| offset % INSTRUCTION_BYTES == 0 && index < self.instructions.len())
    }

    /// `None` where no instruction starts.
    pub fn kind_at(&self, offset: u64) -> Option<InstructionKind> {
        Some(self.instructions[self.index_at(offset)?].kind())
    }

    /// The offsets that can run next, within this function. Returns are not followed.
    pub fn successors(&self, offset: u64) -> Vec<u64> {
        let Some(index) = self.index_at(offset) else {
            return Vec::new();
        };
        let next = self.flow.falls_through(index).then_some(index + 1);
        next.iter()
            .chain(self.flow.targets(index))
            .copied()
            .map(offset_of)
            .collect()
    }

    /// Lets [`Self::blame`] favour the causes that run more often, such as the load inside a loop over
    /// the one before it. Takes each offset's `selected` samples, which grow with the times that it ran.
    pub fn weigh_by_issues(&mut self, selected: impl IntoIterator<Item = (u64, u64)>) {
        let mut issues = vec![0u64; self.instructions.len()];
        for (offset, samples) in selected {
            if let Some(index) = self.index_at(offset) {
                issues[index] = issues[index].saturating_add(samples);
            }
        }
        // A block's instructions run equally often, so its mean has less noise than any one of them.
        let indices: Vec<_> = (0..issues.len()).collect();
        for block in indices.chunk_by(|_, &next| !self.flow.starts_block(next)) {
            let total = block
                .iter()
                .fold(0u64, |total, &index| total.saturating_add(issues[index]));
            let weight =
                (total.saturating_mul(WEIGHT_PER_ISSUE) / block.len() as u64).saturating_add(1);
            block.iter().for_each(|&index| self.weights[index] = weight);
        }
    }
}

pub(super) fn offset_of(index: usize) -> u64 {
    (index * INSTRUCTION_BYTES) as u64
}
