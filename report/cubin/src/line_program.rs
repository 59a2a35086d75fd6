//! Runs a DWARF line program, with NVIDIA's opcodes for inlining, which gimli's rows drop.

use gimli::Reader;
use gimli::constants::{self as dwarf, DwLne, DwLns};
use object::SectionIndex;

use super::elf::Relocations;
use super::error::CubinError;
use super::line_header::{Bytes, Encoding};

/// Operands: the call site's row, then the inlined function's name.
const INLINED_CALL: DwLne = DwLne(0x90);
/// Operand: the function's name.
const SET_FUNCTION_NAME: DwLne = DwLne(0x91);

#[derive(Debug, Clone, Copy)]
pub(super) struct Row {
    pub offset: u64,
    /// From 1, in the unit's file table.
    pub file: u32,
    pub line: u32,
    /// The row of the call that this row is inlined into, from 1 within the sequence; 0 for none.
    pub caller: u32,
    /// Offset of the inlined function's name among the unit's names.
    pub name: u32,
}

/// A place in a unit's line program.
#[derive(Clone, Copy)]
pub(super) struct Program<'a> {
    pub encoding: Encoding<'a>,
    /// The whole section, from whose start relocations count.
    pub section: Bytes<'a>,
    pub rest: Bytes<'a>,
}

impl Program<'_> {
    /// Runs one sequence, and returns the code section that it describes.
    ///
    /// A sequence whose function the linker dropped has no relocation, and so no section.
    pub fn run_sequence(
        &mut self,
        relocations: &Relocations,
        mut emit: impl FnMut(Row),
    ) -> Result<Option<SectionIndex>, CubinError> {
        let mut row = Row {
            offset: 0,
            file: 1,
            line: 1,
            caller: 0,
            name: 0,
        };
        let mut code = None;
        while !self.rest.is_empty() {
            let opcode = self.rest.read_u8()?;
            if opcode != 0 {
                if self.step(opcode, &mut row)? {
                    emit(row);
                }
                continue;
            }
            let length = self.rest.read_uleb128()?;
            let mut operands = self.rest.split(length as usize)?;
            match operands.read_u8().map(DwLne) {
                Ok(dwarf::DW_LNE_end_sequence) => break,
                Ok(dwarf::DW_LNE_set_address) => {
                    let at = operands.offset_from(self.section) as u64;
                    row.offset = if operands.len() == 4 {
                        operands.read_u32()?.into()
                    } else {
                        operands.read_u64()?
                    };
                    if let Some(relocation) = relocations.get(&at) {
                        if *code.get_or_insert(relocation.section) != relocation.section {
                            return Err(CubinError::damaged(
                                "line table: one sequence spans two functions",
                            ));
                        }
                        row.offset = relocation.offset_in_section(row.offset);
                    }
                }
                Ok(INLINED_CALL) => {
                    row.caller = read_index(&mut operands)?;
                    row.name = read_index(&mut operands)?;
                }
                Ok(SET_FUNCTION_NAME) => row.name = read_index(&mut operands)?,
                _ => {}
            }
        }
        Ok(code)
    }

    /// Applies a standard or special opcode, and says whether it makes a row.
    fn step(&mut self, opcode: u8, row: &mut Row) -> Result<bool, CubinError> {
        let Encoding {
            address_step,
            line_base,
            line_range,
            opcode_base,
            operand_counts,
        } = self.encoding;
        let advance = |row: &mut Row, steps: u64| {
            row.offset = row
                .offset
                .wrapping_add(steps.wrapping_mul(address_step.into()));
        };
        if let Some(special) = opcode.checked_sub(opcode_base) {
            advance(row, (special / line_range).into());
            row.line = row
                .line
                .wrapping_add_signed(i32::from(line_base) + i32::from(special % line_range));
            return Ok(true);
        }
        match DwLns(opcode) {
            dwarf::DW_LNS_copy => return Ok(true),
            dwarf::DW_LNS_advance_pc => advance(row, self.rest.read_uleb128()?),
            dwarf::DW_LNS_advance_line => {
                row.line = row.line.wrapping_add(self.rest.read_sleb128()? as u32)
            }
            dwarf::DW_LNS_set_file => row.file = read_index(&mut self.rest)?,
            dwarf::DW_LNS_const_add_pc => advance(row, ((255 - opcode_base) / line_range).into()),
            dwarf::DW_LNS_fixed_advance_pc => {
                row.offset = row.offset.wrapping_add(self.rest.read_u16()?.into())
            }
            _ => {
                for _ in 0..operand_counts[usize::from(opcode - 1)] {
                    self.rest.skip_leb128()?;
                }
            }
        }
        Ok(false)
    }
}

/// An index too large for any table stays too large.
fn read_index(bytes: &mut Bytes<'_>) -> Result<u32, CubinError> {
    Ok(bytes.read_uleb128()?.try_into().unwrap_or(u32::MAX))
}
