//! The unit that executes an instruction, and how long an instruction holds it.

use super::elf::Architecture;
use super::instruction::Instruction;
use super::kind::InstructionKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pipe {
    /// FP32 sums and products, and integer products.
    Fma,
    /// Integer sums, logic, comparisons and moves.
    Alu,
    Fp16,
    Fp64,
    Tensor,
    /// Conversions and bit counts too.
    SpecialFunction,
    /// Shuffles too.
    Shared,
    /// Local memory too.
    Global,
    Texture,
    Constant,
    /// What is worked out once for a whole warp.
    Uniform,
    /// Branches, barriers, special registers and all else.
    Control,
}

/// A warp's 32 lanes pass the banks of shared memory, or L1, with this many bytes each at a time.
const BANK_BYTES: u32 = 4;

impl Pipe {
    pub(super) fn of(instruction: Instruction, Architecture(sm): Architecture) -> Self {
        use InstructionKind::*;
        let has_fast_fp64 = matches!(sm, 80 | 90 | 100 | 107);
        match (instruction.kind(), instruction.operation()) {
            // Where FP64 is slow, its unit also makes the conversions to and from 64 bits.
            (Conversion, 0x110..) if !has_fast_fp64 => Self::Fp64,
            (SpecialFunction | Conversion | BitCount, _) | (_, 0x102) => Self::SpecialFunction,
            (Fp64, _) => Self::Fp64,
            (MatrixMultiply, _) => Self::Tensor,
            (SharedLoad | SharedStore | SharedAtomic | Shuffle | AsyncBarrier, _) | (_, 0x03a) => {
                Self::Shared
            }
            (GlobalLoad | GlobalStore | GenericLoad | GenericStore, _)
            | (LocalLoad | LocalStore | Atomic | AsyncCopy, _) => Self::Global,
            (Texture, _) => Self::Texture,
            (ConstantLoad, _) => Self::Constant,
            (_, 0x020..=0x027 | 0x049..=0x04b) => Self::Fma,
            // `HFMA2.MMA`, whose opcode later went to `IADD`.
            (_, 0x035) if sm < 100 => Self::Fp16,
            (_, 0x030..=0x034 | 0x040) => Self::Fp16,
            (_, 0x02f | 0x100..) => Self::Control,
            (_, 0x050..=0x060 | 0x080..) => Self::Uniform,
            _ => Self::Alu,
        }
    }

    /// As the JSON has it.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    pub fn describe(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Fma => ("fma", "FP32 and integer multiply"),
            Self::Alu => ("alu", "integer and logic"),
            Self::Fp16 => ("fp16", "FP16"),
            Self::Fp64 => ("fp64", "FP64"),
            Self::Tensor => ("tensor", "tensor core"),
            Self::SpecialFunction => ("special_function", "special function"),
            Self::Shared => ("shared", "shared memory and shuffle"),
            Self::Global => ("global", "global memory"),
            Self::Texture => ("texture", "texture"),
            Self::Constant => ("constant", "constant"),
            Self::Uniform => ("uniform", "uniform"),
            Self::Control => ("control", "control"),
        }
    }
}

/// The least time that an instruction holds its pipe, where the pipe's quickest takes 1. For an
/// access to memory that is in cycles of the SM.
pub(super) fn passes(instruction: Instruction, architecture: Architecture) -> u32 {
    // From sm_86 there are twice as many lanes for FP32 as for integer products.
    let product = if architecture >= Architecture(86) {
        2
    } else {
        1
    };
    // Turing's shared memory moves half as much in a cycle.
    let cycles = if architecture == Architecture(75) {
        2
    } else {
        1
    };
    match (
        instruction.operation(),
        instruction.access_bytes(architecture),
    ) {
        _ if instruction.never_runs() => 0,
        (_, Some(bytes)) => bytes.div_ceil(BANK_BYTES) * cycles,
        (0x024 | 0x026, _) => product,
        // `IMAD.WIDE` and `IMAD.HI` work out 64 bits.
        (0x025 | 0x027, _) => 2 * product,
        // Two floats at once.
        (0x049..=0x04b, _) => 2,
        // A shared atomic reads and then writes; a shuffle goes out and comes back.
        (0x189 | 0x18c | 0x18d, _) => 2 * cycles,
        _ if instruction.is_deep_product() => 2,
        _ => 1,
    }
}
