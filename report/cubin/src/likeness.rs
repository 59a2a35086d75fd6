//! How alike two builds of one function are.

use super::function::{Function, LineKind};
use super::line_table::Place;

const INSTRUCTION_BYTES: usize = 16;

impl Function<'_> {
    /// Whether both put this offset on the same line, of the best kind that they have.
    pub fn has_line_of(&self, other: &Function, offset: u64) -> bool {
        let places = |function: &Function| {
            let chains = [function.source_chain(offset), function.exact_chain(offset)];
            chains.map(|chain| {
                let place = |place: &Place| (place.file.to_owned(), place.line);
                chain.iter().map(place).collect::<Vec<_>>()
            })
        };
        match (self.line_kind(), other.line_kind()) {
            (LineKind::Source, LineKind::Source) => places(self) == places(other),
            (own, theirs) => own == theirs && self.has_ptx_line_of(other, offset),
        }
    }

    /// By number and text: a linked cubin names each text's section after its hash.
    pub fn has_ptx_line_of(&self, other: &Function, offset: u64) -> bool {
        let (own, theirs) = (self.ptx_line(offset), other.ptx_line(offset));
        own.map(|ptx| (ptx.line, ptx.text)) == theirs.map(|ptx| (ptx.line, ptx.text))
    }

    /// The same instructions, registers and schedule, on the same lines.
    pub fn differs_only_in_constants_from(&self, other: &Function) -> bool {
        let [own, theirs] = [self.code, other.code].map(|code| code.chunks(INSTRUCTION_BYTES));
        let mut offsets = (0..self.size_bytes()).step_by(INSTRUCTION_BYTES);
        self.architecture == other.architecture
            && own.map(without_constant).eq(theirs.map(without_constant))
            && offsets.all(|offset| self.has_line_of(other, offset))
    }
}

/// Arithmetic opcodes have bit 8 clear, and in forms 2 and 4 a constant in bits 32 to 63.
fn without_constant(instruction: &[u8]) -> Vec<u8> {
    let mut bytes = instruction.to_vec();
    if bytes.len() == INSTRUCTION_BYTES && matches!(bytes[1] & 0xf, 0x4 | 0x8) {
        bytes[4..8].fill(0);
    }
    bytes
}
