//! A function's decoded instructions.

use super::elf::Architecture;
use super::flow::Flow;
use super::instruction::{INSTRUCTION_BYTES, Instruction};
use super::kind::{InstructionKind, Variant};
use super::pipe::{Pipe, passes};

/// Those whose encoding has been checked against nvdisasm. sm_101 is the earlier name of sm_110.
const KNOWN_ARCHITECTURES: [u32; 14] = [
    75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 107, 110, 120, 121,
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "gpuprof cannot decode {0} code, so stalls stay on the lines that wait and have no causes; a newer gpuprof may know it"
)]
pub struct UnknownArchitecture(pub Architecture);

/// Offsets are bytes from the function's start, as in PC samples.
pub struct MachineCode {
    pub(super) instructions: Vec<Instruction>,
    pub(super) flow: Flow,
    pub(super) architecture: Architecture,
    /// The mean `selected` samples of each instruction's basic block.
    pub(super) issues: Vec<f64>,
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
            architecture,
            issues: vec![0.0; instructions.len()],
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

    pub fn pipe_at(&self, offset: u64) -> Option<Pipe> {
        Some(Pipe::of(
            self.instructions[self.index_at(offset)?],
            self.architecture,
        ))
    }

    /// The least time that it holds its pipe, where the pipe's quickest instruction takes 1.
    pub fn passes_at(&self, offset: u64) -> Option<u32> {
        Some(passes(
            self.instructions[self.index_at(offset)?],
            self.architecture,
        ))
    }

    /// What one thread loads or stores there.
    pub fn access_bytes_at(&self, offset: u64) -> Option<u32> {
        self.instructions[self.index_at(offset)?].access_bytes(self.architecture)
    }

    pub fn variant_at(&self, offset: u64) -> Option<Variant> {
        self.instructions[self.index_at(offset)?].variant()
    }

    /// Each offset with its part of the samples given to [`Self::weigh_by_issues`], but for padding.
    pub fn issues(&self) -> impl Iterator<Item = (u64, f64)> {
        let runs = |&index: &usize| !self.instructions[index].never_runs();
        (0..self.issues.len())
            .filter(runs)
            .map(|index| (offset_of(index), self.issues[index]))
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
        self.issues.fill(0.0);
        for (offset, samples) in selected {
            if let Some(index) = self.index_at(offset) {
                self.issues[index] += samples as f64;
            }
        }
        // A block's instructions run equally often, so its mean has less noise than any one of them.
        let mut start = 0;
        for end in 1..=self.issues.len() {
            if end == self.issues.len() || self.flow.starts_block(end) {
                let block = &mut self.issues[std::mem::replace(&mut start, end)..end];
                let mean = block.iter().sum::<f64>() / block.len() as f64;
                block.fill(mean);
            }
        }
    }
}

pub(super) fn offset_of(index: usize) -> u64 {
    (index * INSTRUCTION_BYTES) as u64
}
