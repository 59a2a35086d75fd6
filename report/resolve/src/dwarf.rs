//! Loads as little of a binary's debug info as its addresses need.
//!
//! A profile touches a few dozen of the C library's 2,000 compilation units. Unpacking and indexing
//! them all would be most of a short run's summary.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Read;

use gimli::{DebugAranges, Dwarf, DwarfSections, EndianSlice, LittleEndian, SectionId};
use object::{CompressedData, CompressionFormat, Object, ObjectSection};
use rayon::prelude::*;

use super::debug_file::Elf;

pub(crate) type Sections<'a> = DwarfSections<Cow<'a, [u8]>>;
pub(crate) type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// With `.debug_info` and `.debug_aranges`, all but what describes variables, macros and types.
const OTHERS: [SectionId; 8] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// `addresses` are sorted, each with whether a symbol covers it. With `None`, all units are loaded.
pub(crate) fn load<'a>(elf: &Elf<'a>, addresses: Option<&[(u64, bool)]>) -> Sections<'a> {
    let packed = |id: SectionId| {
        let section = elf.section_by_name(id.name());
        (section.and_then(|it| it.compressed_data().ok())).unwrap_or(CompressedData::none(&[]))
    };
    let unpacked = |packed: CompressedData<'a>| packed.decompress().unwrap_or_default();
    let index = unpacked(packed(SectionId::DebugAranges));
    let wanted = addresses.and_then(|addresses| units_of(&index, addresses));
    let (mut info, others) = (Info::new(packed(SectionId::DebugInfo)), OTHERS.map(packed));
    let (few, mut others): (_, Vec<_>) = rayon::join(
        || info.units(wanted?),
        || others.into_par_iter().map(unpacked).collect(),
    );
    let abbreviations = &others[0];
    let (mut info, mut index) = match few.filter(|few| stand_alone(few, abbreviations) == Ok(true))
    {
        // The index has their old offsets, and each unit states its own addresses too.
        Some(few) => (few.into(), Cow::default()),
        None => (info.whole(), index),
    };
    let Ok(sections) = Sections::load(|id| {
        let section = match id {
            SectionId::DebugInfo => Some(&mut info),
            SectionId::DebugAranges => Some(&mut index),
            _ => (OTHERS.iter().position(|&other| other == id)).map(|at| &mut others[at]),
        };
        Ok::<_, std::convert::Infallible>(section.map(std::mem::take).unwrap_or_default())
    });
    sections
}

/// The offsets of the units that hold `addresses`. `None` if the index lacks a function, as it lacks
/// all that clang compiled. What no symbol covers either, such as a linkage stub, has no unit.
fn units_of(index: &[u8], addresses: &[(u64, bool)]) -> Option<BTreeSet<usize>> {
    let mut missing: Vec<bool> = addresses.iter().map(|it| it.1).collect();
    let (mut units, mut headers) = (
        BTreeSet::new(),
        DebugAranges::new(index, LittleEndian).headers(),
    );
    while let Some(header) = headers.next().ok()? {
        let mut entries = header.entries();
        while let Some(entry) = entries.next().ok()? {
            let [first, end] = [entry.range().begin, entry.range().end]
                .map(|bound| addresses.partition_point(|it| it.0 < bound));
            if first < end {
                missing[first..end].fill(false);
                units.insert(header.debug_info_offset().0);
            }
        }
    }
    (!units.is_empty() && !missing.contains(&true)).then_some(units)
}

/// Whether no function in these units is described in another, as after `dwz` or link-time optimization.
fn stand_alone(units: &[u8], abbreviations: &[u8]) -> gimli::Result<bool> {
    let dwarf = Dwarf::<Bytes> {
        debug_info: gimli::DebugInfo::new(units, LittleEndian),
        debug_abbrev: gimli::DebugAbbrev::new(abbreviations, LittleEndian),
        ..Dwarf::default()
    };
    let leads_out = |attribute: &gimli::AttributeSpecification| {
        attribute.form() == gimli::DW_FORM_ref_addr
            && [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification]
                .contains(&attribute.name())
    };
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let abbreviations = dwarf.abbreviations(&header)?;
        let mut entries = header.entries_raw(&abbreviations, None)?;
        while !entries.is_empty() {
            let attributes = entries
                .read_abbreviation()?
                .map_or(&[][..], |it| it.attributes());
            if attributes.iter().any(leads_out) {
                return Ok(false);
            }
            entries.skip_attributes(attributes)?;
        }
    }
    Ok(true)
}

/// `.debug_info`, unpacked as far as it has been asked for.
struct Info<'a> {
    bytes: Cow<'a, [u8]>,
    rest: Option<std::io::Take<flate2::bufread::ZlibDecoder<&'a [u8]>>>,
}

impl<'a> Info<'a> {
    fn new(packed: CompressedData<'a>) -> Self {
        let (bytes, rest) = match packed.format {
            CompressionFormat::Zlib => {
                let rest = flate2::bufread::ZlibDecoder::new(packed.data);
                // Growing would copy it again and again, and pages that stay untouched cost nothing.
                let mut room = Vec::new();
                room.try_reserve_exact(packed.uncompressed_size as usize)
                    .ok();
                (room.into(), Some(rest.take(packed.uncompressed_size)))
            }
            _ => (packed.decompress().unwrap_or_default(), None),
        };
        Self { bytes, rest }
    }

    /// What cannot be unpacked is left out.
    fn unpack_to(&mut self, end: usize) {
        if let Some(rest) = &mut self.rest {
            let more = end.saturating_sub(self.bytes.len());
            rest.take(more as u64).read_to_end(self.bytes.to_mut()).ok();
        }
    }

    fn get(&mut self, start: usize, length: usize) -> Option<&[u8]> {
        let end = start.checked_add(length)?;
        self.unpack_to(end);
        self.bytes.get(start..end)
    }

    /// Those at `offsets`, end to end.
    fn units(&mut self, offsets: BTreeSet<usize>) -> Option<Vec<u8>> {
        let mut units = Vec::new();
        for offset in offsets {
            let length = u32::from_le_bytes(*self.get(offset, 4)?.first_chunk()?);
            units.extend_from_slice(self.get(offset, length as usize + 4)?);
        }
        Some(units)
    }

    fn whole(mut self) -> Cow<'a, [u8]> {
        self.unpack_to(usize::MAX);
        self.bytes
    }
}
