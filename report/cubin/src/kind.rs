//! What an instruction does, as far as its opcode tells.

/// The kinds of instruction that others wait for, or that a finding speaks of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InstructionKind {
    GlobalLoad,
    GlobalStore,
    /// Through a pointer that may be to any memory, as is usual in debug builds.
    GenericLoad,
    GenericStore,
    SharedLoad,
    SharedStore,
    /// A spilled register, or an array that is indexed at run time.
    LocalLoad,
    LocalStore,
    ConstantLoad,
    /// Surfaces too.
    Texture,
    /// On global memory, or through a generic pointer.
    Atomic,
    SharedAtomic,
    AsyncCopy,
    /// `MUFU`: sine, exponential, logarithm, reciprocal, square root.
    SpecialFunction,
    Conversion,
    /// Counting, finding or reversing bits.
    BitCount,
    Fp64,
    MatrixMultiply,
    /// Shuffles, matches and reductions within a warp.
    Shuffle,
    /// Reading `threadIdx` and the like.
    SpecialRegister,
    Barrier,
    /// An `mbarrier` in shared memory.
    AsyncBarrier,
    Fence,
    Other,
}

/// What tells instructions of one kind apart, where their cures differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variant {
    /// Cosine too.
    Sine,
    Exponential,
    Logarithm,
    Reciprocal,
    /// Its reciprocal too.
    Root,
    Tanh,
    /// Local memory at a fixed place in the stack frame, as for a spilled register.
    FixedSlot,
}

impl InstructionKind {
    /// `operation` is an instruction's low 9 bits; the 3 above them only choose the form of its operands.
    pub(super) fn of(operation: u16) -> Self {
        match operation {
            0x181 | 0x17e => Self::GlobalLoad,
            0x186 | 0x17f => Self::GlobalStore,
            0x180 => Self::GenericLoad,
            0x185 => Self::GenericStore,
            0x184 | 0x03b => Self::SharedLoad,
            0x188 | 0x044 => Self::SharedStore,
            0x183 => Self::LocalLoad,
            0x187 => Self::LocalStore,
            0x182 | 0x1ac | 0x0b9 => Self::ConstantLoad,
            0x160
            | 0x161
            | 0x163
            | 0x164
            | 0x166
            | 0x167
            | 0x16c
            | 0x16d
            | 0x16f
            | 0x170
            | 0x197..=0x19e => Self::Texture,
            0x18a | 0x18b | 0x18e | 0x19f | 0x1a0 | 0x1a2 | 0x1a3 | 0x1a6 | 0x1a8 | 0x1a9 => {
                Self::Atomic
            }
            0x18c | 0x18d => Self::SharedAtomic,
            0x1ae | 0x1af | 0x1b4 | 0x1b5 | 0x1b7 | 0x1ba => Self::AsyncCopy,
            0x108 => Self::SpecialFunction,
            0x104..=0x107 | 0x110..=0x113 => Self::Conversion,
            0x100 | 0x101 | 0x109 => Self::BitCount,
            0x028..=0x02b => Self::Fp64,
            0x037 | 0x03c | 0x03d | 0x03f | 0x07a | 0x07f | 0x1ea | 0x1f0..=0x1f3 => {
                Self::MatrixMultiply
            }
            0x189 | 0x1a1 | 0x1c4 => Self::Shuffle,
            0x119 | 0x1c3 => Self::SpecialRegister,
            0x11c | 0x11d | 0x1c7 => Self::Barrier,
            0x1a7 | 0x1b2 | 0x1bf => Self::AsyncBarrier,
            0x192 | 0x1c6 => Self::Fence,
            _ => Self::Other,
        }
    }

    /// Words that fit "waits for the … on line 29".
    pub fn describe(self) -> &'static str {
        match self {
            Self::GlobalLoad => "global load",
            Self::GlobalStore => "global store",
            Self::GenericLoad => "load",
            Self::GenericStore => "store",
            Self::SharedLoad => "shared-memory load",
            Self::SharedStore => "shared-memory store",
            Self::LocalLoad => "local-memory load",
            Self::LocalStore => "local-memory store",
            Self::ConstantLoad => "constant load",
            Self::Texture => "texture access",
            Self::Atomic => "atomic",
            Self::SharedAtomic => "shared-memory atomic",
            Self::AsyncCopy => "async copy",
            Self::SpecialFunction => "special function",
            Self::Conversion => "type conversion",
            Self::BitCount => "bit operation",
            Self::Fp64 => "FP64 operation",
            Self::MatrixMultiply => "matrix multiply",
            Self::Shuffle => "warp shuffle",
            Self::SpecialRegister => "special-register read",
            Self::Barrier => "barrier",
            Self::AsyncBarrier => "mbarrier",
            Self::Fence => "memory fence",
            Self::Other => "instruction",
        }
    }
}
