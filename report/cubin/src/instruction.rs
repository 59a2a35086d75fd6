//! The fields of a 128-bit machine instruction that say what it waits for and where it goes.
//!
//! ```text
//!   0–11  opcode            110–112  scoreboard set until the result is written (7: none)
//!  12–15  guard predicate   113–115  scoreboard set until the operands are read (7: none)
//!  73–75  size of a load or store
//!  87–90  a branch's second predicate        116–121  mask of scoreboards to wait for
//! ```
//!
//! A scoreboard is a counter: an instruction raises it on issue and lowers it when done.

use super::elf::Architecture;
use super::kind::{InstructionKind, Variant};

pub(super) const INSTRUCTION_BYTES: usize = 16;
pub(super) const SCOREBOARDS: u8 = 6;

const ALWAYS: u64 = 0x7;
const NEVER: u64 = 0xf;

const LDSM: u16 = 0x03b;
const HMMA: u16 = 0x03c;
const STSM: u16 = 0x044;
const DEPBAR: u16 = 0x11a;
const BAR: u16 = 0x11d;
const CALL_REL: u64 = 0x944;
const BRA: u16 = 0x147;
const BRA_ON_LANE_PREDICATE: u64 = 0x947;
const BRX: u16 = 0x149;
const EXIT: u16 = 0x14d;
const RET: u16 = 0x150;
const BRXU: u16 = 0x158;
const LDG_256: u16 = 0x17e;
const STG_256: u16 = 0x17f;
const LD: u16 = 0x180;
const LDC: u16 = 0x182;
const STS: u16 = 0x188;
const LDGSTS: u16 = 0x1ae;
const LDGDEPBAR: u16 = 0x1af;
const UCGABAR_WAIT: u64 = 0xdc7;

/// Distances are in bytes from the next instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Transfer {
    Jump(i64),
    Call(i64),
    /// Through a jump table.
    Indirect,
    Return,
    Exit,
}

#[derive(Clone, Copy)]
pub(super) struct Instruction(u128);

impl Instruction {
    pub fn new(bytes: [u8; INSTRUCTION_BYTES]) -> Self {
        Self(u128::from_le_bytes(bytes))
    }

    fn bits(self, first: u32, count: u32) -> u64 {
        (self.0 >> first) as u64 & ((1 << count) - 1)
    }

    fn opcode(self) -> u64 {
        self.bits(0, 12)
    }

    pub fn operation(self) -> u16 {
        self.bits(0, 9) as u16
    }

    pub fn kind(self) -> InstructionKind {
        InstructionKind::of(self.operation())
    }

    /// What one thread moves, for a load, store or copy other than of constants.
    pub fn access_bytes(self, architecture: Architecture) -> Option<u32> {
        match self.operation() {
            LDC => None,
            LDG_256 | STG_256 => Some(32),
            // One, two or four matrices.
            LDSM | STSM => Some(4 << self.bits(72, 2)),
            LDGSTS if architecture >= Architecture(100) => Some(4 << self.bits(74, 2)),
            LD..=STS | LDGSTS => [1, 1, 2, 2, 4, 8, 16]
                .get(self.bits(73, 3) as usize)
                .copied(),
            _ => None,
        }
    }

    pub fn variant(self) -> Option<Variant> {
        const STACK_POINTER: u64 = 1;
        match self.kind() {
            InstructionKind::LocalLoad | InstructionKind::LocalStore => {
                (self.bits(24, 8) == STACK_POINTER).then_some(Variant::FixedSlot)
            }
            InstructionKind::SpecialFunction => match self.bits(74, 4) {
                0 | 1 => Some(Variant::Sine),
                2 => Some(Variant::Exponential),
                3 => Some(Variant::Logarithm),
                4 | 6 => Some(Variant::Reciprocal),
                5 | 7 | 8 => Some(Variant::Root),
                9 => Some(Variant::Tanh),
                _ => None,
            },
            _ => None,
        }
    }

    /// `HMMA.16816`, which does twice the work of `HMMA.1688`.
    pub fn is_deep_product(self) -> bool {
        self.operation() == HMMA && self.bits(75, 1) == 1
    }

    /// ptxas pads async copies with loads that never run.
    pub fn never_runs(self) -> bool {
        self.bits(12, 4) == NEVER
    }

    pub fn sets_until_written(self, scoreboard: u8) -> bool {
        self.bits(110, 3) == u64::from(scoreboard)
    }

    pub fn sets_until_read(self, scoreboard: u8) -> bool {
        self.bits(113, 3) == u64::from(scoreboard)
    }

    /// Whether it is held back until the scoreboard is clear.
    pub fn waits_for(self, scoreboard: u8) -> bool {
        self.bits(116 + u32::from(scoreboard), 1) == 1
    }

    /// Debug builds from newer compilers use no scoreboards: with bits 105–109 clear, an instruction
    /// finishes before the next one starts.
    pub fn runs_alone(self) -> bool {
        self.bits(105, 5) == 0
    }

    /// For a `DEPBAR` on this scoreboard: how many of the latest setters may still be pending after it.
    pub fn leaves_pending(self, scoreboard: u8) -> Option<u8> {
        if self.operation() != DEPBAR {
            None
        } else if self.bits(32 + u32::from(scoreboard), 1) == 1 {
            Some(0)
        } else {
            (self.bits(47, 1) == 1 && self.bits(44, 3) == u64::from(scoreboard))
                .then(|| self.bits(38, 6) as u8)
        }
    }

    pub fn is_grouped_copy(self) -> bool {
        self.operation() == LDGSTS
    }

    /// It sets a scoreboard on behalf of the copies since the previous one, which set none for their data.
    pub fn ends_copy_group(self) -> bool {
        self.operation() == LDGDEPBAR
    }

    /// A barrier that blocks, unlike `BAR.ARV`.
    pub fn is_waiting_barrier(self) -> bool {
        self.operation() == BAR && self.bits(77, 2) != 1 || self.opcode() == UCGABAR_WAIT
    }

    /// A call to another function's code gives `None`: it comes back with no scoreboard pending.
    pub fn transfer(self, architecture: Architecture) -> Option<Transfer> {
        let high = (self.bits(34, 48) << 16).cast_signed() >> 16;
        let words = if architecture >= Architecture(90) {
            high << 8 | self.bits(16, 8).cast_signed()
        } else {
            high
        };
        match self.operation() {
            BRA => Some(Transfer::Jump(words * 4)),
            BRX | BRXU => Some(Transfer::Indirect),
            RET => Some(Transfer::Return),
            EXIT => Some(Transfer::Exit),
            _ => (self.opcode() == CALL_REL && words != 0).then_some(Transfer::Call(words * 4)),
        }
    }

    /// For a transfer: whether it may go on to the next instruction instead.
    pub fn is_conditional(self) -> bool {
        // `BRA.DIV` and its like depend on the warp's state; the other opcode on a uniform predicate.
        let special_branch = self.operation() == BRA
            && (self.bits(32, 2) != 0 || self.opcode() != BRA_ON_LANE_PREDICATE);
        self.bits(12, 4) != ALWAYS || self.bits(87, 4) != ALWAYS || special_branch
    }
}
