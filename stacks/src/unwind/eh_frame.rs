//! Copies one function's unwind information out of an image.

use super::elf::Elf;
use crate::memory::Memory;

/// Version 1 with 32-bit relative pointers, which is what every linker writes.
const INDEX_START: u32 = u32::from_le_bytes([1, 0x1b, 0x03, 0x3b]);
const MAX_RECORD_BYTES: u32 = 1 << 20;

/// An `.eh_frame` of two records: the function's own, after the common one that it refers to.
pub struct Entry {
    /// The start of the function.
    pub function: u64,
    /// Where the bytes would lie for the function's record to be at its true address, which its
    /// pointers are relative to.
    pub address: u64,
    pub bytes: Vec<u8>,
}

impl Entry {
    /// That of the last function to start at or before `address`.
    pub fn read(elf: &Elf, address: u64, memory: &mut impl Memory) -> Option<Self> {
        let (function, own_at) = search(elf, address, memory)?;
        let mut own = record(own_at, memory)?;
        let distance = own.get_mut(4..)?.first_chunk_mut::<4>()?;
        let common_at = (own_at + 4).checked_sub(u32::from_ne_bytes(*distance).into())?;
        let common = record(common_at, memory)?;
        *distance = (common.len() as u32 + 4).to_ne_bytes();
        Some(Self {
            function,
            address: own_at.checked_sub(common.len() as u64)?,
            bytes: [common, own].concat(),
        })
    }
}

fn record(address: u64, memory: &mut impl Memory) -> Option<Vec<u8>> {
    let length = u32::from_ne_bytes(*memory.bytes(address, 4)?.first_chunk()?);
    (length < MAX_RECORD_BYTES).then(|| memory.bytes(address, u64::from(length) + 4))?
}

/// The start of the function around `address` and the place of its record, by the table of `.eh_frame_hdr`.
pub fn search(elf: &Elf, address: u64, memory: &mut impl Memory) -> Option<(u64, u64)> {
    let index = elf.frame_index.clone()?;
    if memory.int(index.start)? != INDEX_START {
        return None;
    }
    let mut pointer = |row: u64, column: u64| {
        let offset = memory.int(index.start + 12 + row * 8 + column * 4)? as i32;
        index.start.checked_add_signed(offset.into())
    };
    let mut rows = 0..(index.end - index.start).checked_sub(12)? / 8;
    while !rows.is_empty() {
        let middle = rows.start.midpoint(rows.end);
        if pointer(middle, 0)? <= address {
            rows.start = middle + 1;
        } else {
            rows.end = middle;
        }
    }
    let row = rows.start.checked_sub(1)?;
    pointer(row, 0).zip(pointer(row, 1))
}
