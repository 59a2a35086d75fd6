//! Follows the rules from a set of registers to the outermost frame.

use std::ops::Range;

use framehop::FrameAddress;
use gpuprof_record::{Frame, limits};

use super::code_map::Code;
use super::lookup::Lookup;
use super::rule::{Place, Rule};
use crate::memory::Memory;

/// With room for the frames that are folded away afterwards.
const MAX_FRAMES: usize = limits::STACK_DEPTH + 64;

/// A signed return address has its signature above the 48 bits that Linux gives a process by default.
pub(super) const ADDRESS_MASK: u64 = if cfg!(target_arch = "aarch64") {
    (1 << 48) - 1
} else {
    u64::MAX
};

#[derive(Clone, Copy)]
pub enum Register {
    Unknown,
    Value(u64),
    /// It is read only if a rule needs it: most code keeps other things in the frame pointer.
    SavedAt(u64),
}

#[derive(Clone, Copy)]
pub struct Registers {
    pub pc: FrameAddress,
    pub sp: u64,
    pub fp: Register,
    /// The link register, on a machine that has one.
    pub lr: Register,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotValue {
    pub slot: u64,
    pub value: u64,
}

#[derive(Clone, Debug)]
pub struct NativeFrame {
    pub code: Code,
    /// Where it is running, in memory.
    pub address: u64,
    /// Its part of the stack. Empty when that is not known.
    pub extent: Range<u64>,
    pub return_slot: Option<SlotValue>,
}

#[derive(Default)]
pub struct Walk {
    /// Innermost first.
    pub frames: Vec<NativeFrame>,
    /// Every word that was read, in order. From equal registers, equal words give an equal walk.
    pub reads: Vec<SlotValue>,
    /// It reached the outermost frame.
    pub complete: bool,
    /// The registers of the last frame, when it needed one that is unknown.
    pub(super) stuck_at: Option<Registers>,
}

enum Stop {
    Outermost,
    UnknownRegister,
    Unreadable,
}

impl Walk {
    pub fn run(&mut self, map: &Lookup, registers: Registers, memory: &mut impl Memory) {
        self.frames.clear();
        self.reads.clear();
        self.resume(map, registers, memory);
    }

    pub(super) fn resume(
        &mut self,
        map: &Lookup,
        mut registers: Registers,
        memory: &mut impl Memory,
    ) {
        (self.complete, self.stuck_at) = (false, None);
        while self.frames.len() < MAX_FRAMES {
            let mut frame = NativeFrame {
                code: map.at(registers.pc),
                address: registers.pc.address_for_lookup(),
                extent: registers.sp..registers.sp,
                return_slot: None,
            };
            let rule = frame.code.rule.ok_or(Stop::Outermost);
            let caller = rule.and_then(|rule| self.step(rule, registers, &mut frame, memory));
            self.frames.push(frame);
            match caller {
                Ok(caller) => registers = caller,
                Err(stop) => {
                    self.complete = matches!(stop, Stop::Outermost);
                    self.stuck_at = matches!(stop, Stop::UnknownRegister).then_some(registers);
                    break;
                }
            }
        }
        // A walk that ends outside every image has most likely followed garbage.
        while self.stuck_at.is_none()
            && self.frames.len() > 1
            && self
                .frames
                .pop_if(|frame| frame.code.frame == Frame::Unknown)
                .is_some()
        {
            self.complete = false;
        }
    }

    fn step(
        &mut self,
        rule: Rule,
        registers: Registers,
        frame: &mut NativeFrame,
        memory: &mut impl Memory,
    ) -> Result<Registers, Stop> {
        let places = [Some(rule.caller_sp), rule.return_address, rule.caller_fp];
        let needs_fp = places.iter().flatten().any(|place| place.from_fp);
        let fp = if needs_fp {
            self.value_of(registers.fp, memory)?
        } else {
            0
        };
        let address_of = |place: Place| {
            let base = if place.from_fp { fp } else { registers.sp };
            base.wrapping_add_signed(place.offset.into())
        };
        let sp = address_of(rule.caller_sp);
        if sp < registers.sp + u64::from(rule.return_address.is_some()) {
            return Err(Stop::Unreadable);
        }
        let slot = rule.return_address.map(address_of);
        let value = self.value_of(slot.map_or(registers.lr, Register::SavedAt), memory)?;
        frame.extent.end = sp;
        frame.return_slot = slot.map(|slot| SlotValue { slot, value });
        // In an epilogue the tables still name the slot of a register that has been popped.
        let saved_fp = rule
            .caller_fp
            .map(address_of)
            .filter(|&slot| slot >= registers.sp);
        Ok(Registers {
            pc: FrameAddress::from_return_address(value & ADDRESS_MASK).ok_or(Stop::Unreadable)?,
            sp,
            fp: saved_fp.map_or(registers.fp, Register::SavedAt),
            lr: Register::Unknown,
        })
    }

    fn value_of(&mut self, register: Register, memory: &mut impl Memory) -> Result<u64, Stop> {
        match register {
            Register::Unknown => Err(Stop::UnknownRegister),
            Register::Value(value) => Ok(value),
            Register::SavedAt(slot) => {
                let value = memory.word(slot).ok_or(Stop::Unreadable)?;
                self.reads.push(SlotValue { slot, value });
                Ok(value)
            }
        }
    }
}
