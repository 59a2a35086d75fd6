//! Writes the cubin of a PTX text: one no-op per PTX instruction, and line tables.

use super::lines::LineTable;
use super::ptx::{Instruction, Ptx, without_comment};
use object::write::{Object, Relocation, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind,
    SymbolScope,
};

/// Sets no scoreboard and waits for none.
const NOP: u128 = 0x000f_c000_0000_0000_0000_0000_0000_7918;

fn add_data(elf: &mut Object, name: &str, data: &[u8]) -> object::write::SectionId {
    let section = elf.add_section(Vec::new(), name.into(), SectionKind::Debug);
    elf.append_section_data(section, data, 1);
    section
}

fn add_lines(
    elf: &mut Object,
    name: &str,
    paths: &[&str],
    functions: &[(SymbolId, &[Instruction])],
    place: impl Fn(&Instruction) -> Option<(u64, u32)>,
) {
    let mut table = LineTable::new(paths);
    let placed = functions
        .iter()
        .filter(|(_, instructions)| instructions.iter().any(|each| place(each).is_some()));
    let addresses: Vec<_> = placed
        .map(|&(symbol, instructions)| {
            (symbol, table.add_function(instructions.iter().map(&place)))
        })
        .collect();
    let section = add_data(elf, name, &table.finish());
    for (symbol, offset) in addresses {
        let flags = RelocationFlags::Elf {
            r_type: object::elf::RelocationType(2),
        };
        elf.add_relocation(
            section,
            Relocation {
                offset,
                symbol,
                addend: 0,
                flags,
            },
        )
        .expect("raw ELF relocations are not checked");
    }
}

pub fn write(text: &str, ptx: &Ptx, debug: bool, lines: bool) -> Vec<u8> {
    let mut elf = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let mut functions = Vec::new();
    for entry in &ptx.entries {
        let section = elf.add_section(
            Vec::new(),
            format!(".text.{}", entry.name).into(),
            SectionKind::Text,
        );
        let code = NOP.to_le_bytes().repeat(entry.instructions.len());
        elf.append_section_data(section, &code, 128);
        let symbol = elf.add_symbol(Symbol {
            name: entry.name.into(),
            value: 0,
            size: code.len() as u64,
            kind: SymbolKind::Text,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(section),
            flags: SymbolFlags::None,
        });
        functions.push((symbol, &entry.instructions[..]));
    }
    // Different texts must give different cubins, though the code is all no-ops.
    add_data(
        &mut elf,
        ".standin.checksum",
        &crc32fast::hash(text.as_bytes()).to_le_bytes(),
    );
    if debug {
        add_data(&mut elf, ".nv_debug_info_reg_sass", &[0; 4]);
    }
    if debug || lines || ptx.has_places && !ptx.is_old {
        let paths: Vec<_> = ptx.files.values().copied().collect();
        add_lines(&mut elf, ".debug_line", &paths, &functions, |instruction| {
            let (number, line) = instruction.place?;
            Some((
                ptx.files.keys().position(|&known| known == number)? as u64 + 1,
                line,
            ))
        });
        add_lines(
            &mut elf,
            ".nv_debug_line_sass",
            &[],
            &functions,
            |instruction| Some((0, instruction.ptx_line)),
        );
        let listing: Vec<u8> = text
            .lines()
            .flat_map(|line| without_comment(line).bytes().chain([0]))
            .collect();
        add_data(&mut elf, ".nv_debug_ptx_txt", &listing);
    }
    let mut bytes = elf.write().expect("the object is complete");
    // The writer knows no CUDA target. These are an sm_90 cubin's ABI, type, machine and flags.
    bytes[7..9].copy_from_slice(&[0x41, 8]);
    bytes[16..20].copy_from_slice(&[2, 0, 190, 0]);
    bytes[48..52].copy_from_slice(&0x0900_5a04_u32.to_le_bytes());
    bytes
}
