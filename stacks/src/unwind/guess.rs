//! Finishes a walk that needs a register which the kernel does not show for a blocked thread.
//!
//! The frame's saved frame pointer and return address lie side by side somewhere above the stack
//! pointer, among stale pairs that earlier calls left in unused locals. A pair is taken when the
//! instruction before its return address can have called this function, and the walk from it reaches
//! the thread's outermost frame. If none does, the stack stays truncated.

use framehop::FrameAddress;
use rustc_hash::FxHashMap;

use super::lookup::Lookup;
use super::rule::Rule;
use super::walk::{ADDRESS_MASK, Register, Registers, Walk};
use crate::memory::Memory;

const MAX_FRAME_BYTES: u64 = 256 << 10;
const MAX_TRIES: usize = 16;
const MAX_HINTS: usize = 4096;

#[derive(Default)]
pub struct Guesser {
    /// By code address, how far above the stack pointer the pair was last time.
    hints: FxHashMap<u64, u64>,
}

impl Guesser {
    pub fn finish(&mut self, walk: &mut Walk, map: &Lookup, memory: &mut impl Memory) {
        let Some((stuck, rule)) = walk
            .stuck_at
            .zip(walk.frames.last().and_then(|frame| frame.code.rule))
        else {
            return;
        };
        let (address, depth) = (stuck.pc.address_for_lookup(), walk.frames.len());
        // A leaf that keeps its return address in the link register has no pair: its caller's is
        // found instead, and the caller itself is missed.
        let own_pair = rule.return_address.is_some();
        let function = map.function_start(address).filter(|_| own_pair);
        let Some(maps) = map.maps() else { return };
        let rule = if own_pair { rule } else { Rule::FRAME_POINTER };
        let above_pair = rule.caller_sp.offset - rule.caller_fp.map_or(0, |place| place.offset);
        let hint = self.hints.get(&address).copied();
        let mut tries = 0;
        for distance in hint.into_iter().chain((0..MAX_FRAME_BYTES).step_by(8)) {
            let pair = stuck.sp + distance;
            let Some(return_address) = memory.word(pair + 8).map(|word| word & ADDRESS_MASK) else {
                if Some(distance) == hint {
                    continue;
                } else {
                    break;
                }
            };
            let Some(pc) = FrameAddress::from_return_address(return_address).filter(|_| {
                maps.code_at(return_address).is_some() && may_call(return_address, function, memory)
            }) else {
                continue;
            };
            let sp = pair.wrapping_add_signed(above_pair.into());
            let caller = Registers {
                pc,
                sp,
                fp: Register::SavedAt(pair),
                lr: Register::Unknown,
            };
            walk.resume(map, caller, memory);
            // A stale chain of this function's own callees leads back to it, and then on correctly.
            let stale = function.is_some()
                && walk.frames[depth..].iter().take(4).any(|frame| {
                    frame.address.abs_diff(address) < 1 << 16
                        && map.function_start(frame.address) == function
                })
                && callee(return_address, memory) != function.map(Callee::At);
            if walk.complete && !stale {
                walk.frames[depth - 1].extent.end = sp;
                if self.hints.len() >= MAX_HINTS {
                    self.hints.clear();
                }
                self.hints.insert(address, distance);
                return;
            }
            walk.frames.truncate(depth);
            walk.complete = false;
            tries += 1;
            if tries == MAX_TRIES {
                break;
            }
        }
    }
}

#[derive(PartialEq)]
enum Callee {
    At(u64),
    /// Through a register, or through a stub that is not decoded.
    Any,
}

fn may_call(return_address: u64, function: Option<u64>, memory: &mut impl Memory) -> bool {
    match callee(return_address, memory) {
        Some(Callee::At(target)) => function.is_none_or(|start| start == target),
        Some(Callee::Any) => true,
        None => false,
    }
}

/// `None` when the instruction before `return_address` is no call.
#[cfg(target_arch = "x86_64")]
fn callee(return_address: u64, memory: &mut impl Memory) -> Option<Callee> {
    let after = |end: u64, offset: &[u8]| {
        Some(end.wrapping_add_signed(i32::from_le_bytes(*offset.first_chunk()?).into()))
    };
    let before = memory.bytes(return_address.checked_sub(7)?, 7)?;
    match before[..] {
        [_, _, 0xe8, ..] => {
            let target = after(return_address, &before[3..])?;
            let code = memory.bytes(target, 12)?;
            // A linkage stub is `jmp *slot(%rip)`, perhaps after `endbr64` and `bnd`.
            let stub = code.strip_prefix(b"\xf3\x0f\x1e\xfa").unwrap_or(&code);
            let Some(slot) = stub
                .strip_prefix(b"\xf2")
                .unwrap_or(stub)
                .strip_prefix(b"\xff\x25")
            else {
                return Some(Callee::At(target));
            };
            let end = target + (code.len() - slot.len()) as u64 + 4;
            memory.word(after(end, slot)?).map(Callee::At)
        }
        [_, 0xff, 0x15, ..] => memory
            .word(after(return_address, &before[3..])?)
            .map(Callee::At),
        _ => [2, 3, 4, 6, 7]
            .iter()
            .any(|length| before[7 - length] == 0xff && before[8 - length] & 0x38 == 0x10)
            .then_some(Callee::Any),
    }
}

/// `None` when the instruction before `return_address` is no call.
#[cfg(target_arch = "aarch64")]
fn callee(return_address: u64, memory: &mut impl Memory) -> Option<Callee> {
    const BTI_C: u32 = 0xd503_245f;
    let call = return_address.checked_sub(4)?;
    let instruction = memory.int(call)?;
    if instruction >> 26 != 0b10_0101 {
        // `blr` and its authenticating forms.
        return (instruction & 0xfeff_f000 == 0xd63f_0000).then_some(Callee::Any);
    }
    let target = call.wrapping_add_signed((((instruction << 6) as i32) >> 4).into());
    // A linkage stub starts with `adrp x16`, perhaps after `bti c`.
    let skipped = if memory.int(target)? == BTI_C { 4 } else { 0 };
    let is_stub = memory.int(target + skipped)? & 0x9f00_001f == 0x9000_0010;
    Some(if is_stub {
        Callee::Any
    } else {
        Callee::At(target)
    })
}
