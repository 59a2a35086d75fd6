//! The ELF container of a cubin: its architecture, named sections and relocations.

use object::LittleEndian;
use object::elf::{EM_CUDA, FileHeader64, SHT_SYMTAB, STT_FUNC};
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym};
use object::{SectionIndex, SymbolIndex};
use rustc_hash::FxHashMap;

use super::error::{Budget, CubinError};

type Header = FileHeader64<LittleEndian>;

/// The GPU generation that a cubin's code is for: 90 is `sm_90`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Architecture(pub u32);

impl std::fmt::Display for Architecture {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "sm_{}", self.0)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Section<'a> {
    pub index: SectionIndex,
    pub name: &'a [u8],
    pub data: &'a [u8],
}

/// Where a relocated address points.
#[derive(Clone, Copy)]
pub(super) struct Relocation {
    pub section: SectionIndex,
    symbol_value: u64,
    /// `.rel` sections, used before sm_90, leave the addend in the relocated bytes.
    addend: Option<i64>,
}

impl Relocation {
    pub fn offset_in_section(self, stored: u64) -> u64 {
        let addend = self.addend.map_or(stored, i64::cast_unsigned);
        self.symbol_value.wrapping_add(addend)
    }
}

/// Keyed by the offset of the relocated bytes.
pub(super) type Relocations = FxHashMap<u64, Relocation>;

pub(super) struct Elf<'a> {
    bytes: &'a [u8],
    table: SectionTable<'a, Header>,
    pub architecture: Architecture,
    pub sections: Vec<Section<'a>>,
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8], budget: &mut Budget) -> Result<Self, CubinError> {
        let header = Header::parse(bytes)
            .ok()
            .filter(|header| header.is_little_endian() && header.e_machine(LittleEndian) == EM_CUDA)
            .ok_or(CubinError::NotACubin)?;
        let table = header.sections(LittleEndian, bytes)?;
        let mut sections = Vec::new();
        for (index, section) in table.enumerate() {
            let name = table.section_name(LittleEndian, section)?;
            budget.spend(name.len())?;
            // NVIDIA's own section types may have a size and no bytes in the file.
            if name.starts_with(b".text.")
                || name.starts_with(b".debug_")
                || name.starts_with(b".nv_debug_")
                || name.starts_with(b".nv.info.")
            {
                let data = section.data(LittleEndian, bytes)?;
                budget.spend(data.len())?;
                sections.push(Section { index, name, data });
            }
        }
        Ok(Self {
            bytes,
            table,
            architecture: architecture(header),
            sections,
        })
    }

    pub fn section(&self, name: &str) -> Option<Section<'a>> {
        self.sections
            .iter()
            .copied()
            .find(|section| section.name == name.as_bytes())
    }

    /// The index in the symbol table of the function that starts this symbol's code section.
    pub fn function_symbol(&self, symbol: &str) -> Option<usize> {
        let code = self.section(&format!(".text.{symbol}"))?.index;
        let symbols = self
            .table
            .symbols(LittleEndian, self.bytes, SHT_SYMTAB)
            .ok()?;
        let (index, _) = symbols.enumerate().find(|&(index, symbol)| {
            symbol.st_type() == STT_FUNC
                && symbol.st_value(LittleEndian) == 0
                && symbols.symbol_section(LittleEndian, symbol, index) == Ok(Some(code))
        })?;
        Some(index.0)
    }

    /// The relocations of `target` whose symbols the cubin defines.
    pub fn relocations(
        &self,
        target: SectionIndex,
        budget: &mut Budget,
    ) -> Result<Relocations, CubinError> {
        let symbols = self.table.symbols(LittleEndian, self.bytes, SHT_SYMTAB)?;
        let mut found = Relocations::default();
        let mut add = |entry: object::elf::Rela64<LittleEndian>, has_addend: bool| {
            budget.spend(size_of_val(&entry))?;
            let index = SymbolIndex(entry.r_sym(LittleEndian, false) as usize);
            if let Ok(symbol) = symbols.symbol(index)
                && let Some(section) = symbols.symbol_section(LittleEndian, symbol, index)?
            {
                let relocation = Relocation {
                    section,
                    symbol_value: symbol.st_value(LittleEndian),
                    addend: has_addend.then(|| entry.r_addend(LittleEndian)),
                };
                found.insert(entry.r_offset(LittleEndian), relocation);
            }
            Ok::<(), CubinError>(())
        };
        for section in self
            .table
            .iter()
            .filter(|section| section.info_link(LittleEndian) == target)
        {
            if let Some((entries, _)) = section.rel(LittleEndian, self.bytes)? {
                entries
                    .iter()
                    .try_for_each(|entry| add((*entry).into(), false))?;
            }
            if let Some((entries, _)) = section.rela(LittleEndian, self.bytes)? {
                entries.iter().try_for_each(|entry| add(*entry, true))?;
            }
        }
        Ok(found)
    }
}

/// ELF ABI version 8, which came with CUDA 12.8, moved the number from the first byte of the flags to the second.
fn architecture(header: &Header) -> Architecture {
    let flags = header.e_flags(LittleEndian).0.to_le_bytes();
    Architecture(flags[usize::from(header.e_ident.abi_version >= 8)].into())
}
