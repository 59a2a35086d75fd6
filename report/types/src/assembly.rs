//! A kernel's machine instructions, under their lines.

use crate::lines::Stalls;

#[derive(Debug)]
pub struct Assembly {
    /// By line, and then by offset. Those with no line come last.
    pub instructions: Vec<Instruction>,
    pub lines: Vec<AssemblyLine>,
}

#[derive(Debug)]
pub struct AssemblyLine {
    /// The labels of its places, outermost first. Empty for the instructions that have no line.
    pub places: Vec<String>,
    /// Of the innermost place.
    pub text: Option<String>,
    pub ptx: Option<String>,
}

#[derive(Debug)]
pub struct Instruction {
    pub offset: u64,
    pub text: String,
    /// A position in [`Assembly::lines`].
    pub line: usize,
    /// Of the kernel's samples, like the next.
    pub share: f64,
    pub caused_share: f64,
    pub stalls: Stalls,
    /// The offset of the instruction that it waited for most.
    pub waits_for: Option<u64>,
}
