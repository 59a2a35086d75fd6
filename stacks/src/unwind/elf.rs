//! An ELF image where it is loaded. Nothing in it is trusted, since any file can be mapped as code.

use std::ops::Range;

use object::NativeEndian;
use object::elf::{self, FileHeader64};
use object::read::elf::NoteIterator;

use super::maps::{Mapping, Maps};
use crate::memory::Memory;

const SEGMENT_BYTES: usize = 56;
const MAX_NOTE_BYTES: u64 = 64 << 10;

#[derive(Clone, PartialEq)]
pub struct Elf {
    /// What is added to an address in the file to give the one in memory.
    pub bias: u64,
    pub build_id: Vec<u8>,
    /// `.eh_frame_hdr`.
    pub frame_index: Option<Range<u64>>,
    pub dynamic: Option<Range<u64>>,
}

impl Elf {
    pub fn read(maps: &Maps, code: &Mapping, memory: &mut impl Memory) -> Option<Self> {
        let head = maps.head_of(code)?;
        if memory.bytes(head, 5)? != b"\x7fELF\x02" {
            return None;
        }
        let (table, count) = (memory.word(head + 32)?, memory.int(head + 56)? as u16);
        let bytes = memory.bytes(
            head.checked_add(table)?,
            u64::from(count) * SEGMENT_BYTES as u64,
        )?;
        let segments: Vec<Segment> = bytes.as_chunks().0.iter().map(Segment::of).collect();

        let in_file = code.offset..code.offset + (code.place.end - code.place.start);
        let text = segments.iter().find(|it| {
            it.kind == libc::PT_LOAD
                && it.is_code
                && it.offset < in_file.end
                && in_file.start < it.offset.saturating_add(it.bytes)
        })?;
        let bias = (code.place.start.wrapping_sub(code.offset))
            .wrapping_sub(text.address.wrapping_sub(text.offset));
        let of_kind = |kind| segments.iter().filter(move |it| it.kind == kind);
        let place = |kind| {
            let start = of_kind(kind).next()?.address.wrapping_add(bias);
            Some(start..start.checked_add(of_kind(kind).next()?.bytes)?)
        };
        Some(Self {
            bias,
            build_id: (of_kind(libc::PT_NOTE).find_map(|notes| notes.build_id(bias, memory)))
                .unwrap_or_default(),
            frame_index: place(libc::PT_GNU_EH_FRAME),
            dynamic: place(libc::PT_DYNAMIC),
        })
    }
}

struct Segment {
    kind: u32,
    is_code: bool,
    offset: u64,
    address: u64,
    bytes: u64,
    alignment: u64,
}

impl Segment {
    fn of(header: &[u8; SEGMENT_BYTES]) -> Self {
        let word = |index: usize| u64::from_ne_bytes(header.as_chunks().0[index]);
        Self {
            kind: word(0) as u32,
            is_code: (word(0) >> 32) as u32 & libc::PF_X != 0,
            offset: word(1),
            address: word(2),
            bytes: word(4),
            alignment: word(6),
        }
    }

    fn build_id(&self, bias: u64, memory: &mut impl Memory) -> Option<Vec<u8>> {
        let bytes = memory.bytes(
            self.address.wrapping_add(bias),
            self.bytes.min(MAX_NOTE_BYTES),
        )?;
        let mut notes =
            NoteIterator::<FileHeader64<NativeEndian>>::new(NativeEndian, self.alignment, &bytes)
                .ok()?;
        std::iter::from_fn(|| notes.next().ok()?)
            .find(|note| {
                note.name() == elf::ELF_NOTE_GNU
                    && note.n_type(NativeEndian) == elf::NT_GNU_BUILD_ID
            })
            .map(|note| note.desc().to_vec())
    }
}
