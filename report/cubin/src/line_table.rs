//! One line section of a cubin, indexed by function.
//!
//! Every function's sequence starts at address 0, and only its relocation says whose it is.

use std::ffi::CStr;
use std::ops::Range;

use gimli::LittleEndian;
use object::SectionIndex;
use rustc_hash::FxHashMap;

use super::elf::{Elf, Relocations};
use super::error::{Budget, CubinError};
use super::line_header::{Bytes, SourceFile, UnitHeader};
use super::line_program::{Program, Row};

/// A longer inline chain keeps its innermost places.
pub const MAX_INLINE_DEPTH: usize = 256;
/// An inlined function with a longer name has none.
const MAX_NAME_BYTES: usize = 64 << 10;

/// One step of an inline chain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: u32,
    /// The mangled name of the inlined function that the line is in. The outermost place has none.
    pub function: Option<&'a str>,
}

struct Sequence<'a> {
    program: Program<'a>,
    /// The unit's part of the table's files.
    files: Range<usize>,
    names: &'a [u8],
}

#[derive(Default)]
pub(super) struct LineTable<'a> {
    pub files: Vec<SourceFile>,
    relocations: Relocations,
    sequences: FxHashMap<SectionIndex, Vec<Sequence<'a>>>,
}

impl<'a> LineTable<'a> {
    /// Checks the whole section and notes where each function starts, keeping no rows.
    pub fn parse(
        elf: &Elf<'a>,
        section_name: &str,
        budget: &mut Budget,
    ) -> Result<Self, CubinError> {
        let mut table = Self::default();
        let Some(section) = elf.section(section_name) else {
            return Ok(table);
        };
        table.relocations = elf.relocations(section.index, budget)?;
        let all_names = elf
            .section(".debug_str")
            .map_or(&[][..], |names| names.data);
        let section = Bytes::new(section.data, LittleEndian);
        let mut rest = section;
        while !rest.is_empty() {
            let is_first = rest.len() == section.len();
            let unit = UnitHeader::parse(&mut rest, budget)?;
            // nvlink joins the units' names and may leave every base at 0: no name beats a wrong one.
            let names = all_names
                .get(unit.names_base as usize..)
                .filter(|_| is_first || unit.names_base != 0);
            let files = table.files.len()..table.files.len() + unit.files.len();
            table.files.extend(unit.files);
            let mut program = Program {
                encoding: unit.encoding,
                section,
                rest: unit.program,
            };
            while !program.rest.is_empty() {
                let sequence = Sequence {
                    program,
                    files: files.clone(),
                    names: names.unwrap_or_default(),
                };
                if let Some(code) = program.run_sequence(&table.relocations, |_| {})? {
                    table.sequences.entry(code).or_default().push(sequence);
                }
            }
        }
        Ok(table)
    }

    pub fn function(&self, code: SectionIndex) -> FunctionLines<'_> {
        let decode = |sequence: &Sequence<'a>| {
            let mut rows = Vec::new();
            let mut program = sequence.program;
            // `parse` has run these very bytes without an error.
            let _ = program.run_sequence(&self.relocations, |row| rows.push(row));
            Rows {
                rows,
                files: &self.files[sequence.files.clone()],
                names: sequence.names,
            }
        };
        FunctionLines::new(
            self.sequences
                .get(&code)
                .into_iter()
                .flatten()
                .map(decode)
                .collect(),
        )
    }
}

struct Rows<'a> {
    rows: Vec<Row>,
    files: &'a [SourceFile],
    names: &'a [u8],
}

impl<'a> Rows<'a> {
    fn place(&self, row: &Row) -> Option<Place<'a>> {
        let file = self.files.get((row.file as usize).checked_sub(1)?)?;
        let function = if row.caller == 0 {
            None
        } else {
            self.name(row.name)
        };
        Some(Place {
            file: &file.path,
            line: row.line,
            function,
        })
    }

    fn name(&self, offset: u32) -> Option<&'a str> {
        let rest = self.names.get(offset as usize..)?;
        let name = CStr::from_bytes_until_nul(&rest[..rest.len().min(MAX_NAME_BYTES)]).ok()?;
        name.to_str().ok().filter(|name| !name.is_empty())
    }
}

/// Where a row begins to apply.
#[derive(Clone, Copy)]
struct Start {
    offset: u64,
    sequence: usize,
    row: usize,
}

/// Which rows a lookup sees.
#[derive(Clone, Copy)]
pub(super) enum Detail {
    EveryRow,
    /// Only those where the innermost file or line changes, as in nvdisasm's listing.
    LineChanges,
}

/// The decoded rows of one function.
pub(super) struct FunctionLines<'a> {
    sequences: Vec<Rows<'a>>,
    /// The innermost row at each offset, sorted.
    every_row: Vec<Start>,
    line_changes: Vec<Start>,
}

impl<'a> FunctionLines<'a> {
    fn new(sequences: Vec<Rows<'a>>) -> Self {
        let mut every_row = Vec::new();
        for (sequence, rows) in sequences.iter().enumerate() {
            let starts = rows.rows.iter().enumerate();
            every_row.extend(starts.map(|(row, &Row { offset, .. })| Start {
                offset,
                sequence,
                row,
            }));
        }
        // The last row at an offset is the innermost.
        every_row.reverse();
        every_row.sort_by_key(|start| start.offset);
        every_row.dedup_by_key(|start| start.offset);
        let mut line_changes = every_row.clone();
        line_changes.dedup_by_key(|start| {
            let row = &sequences[start.sequence].rows[start.row];
            (start.sequence, row.file, row.line)
        });
        Self {
            sequences,
            every_row,
            line_changes,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.every_row.is_empty()
    }

    fn row_at(&self, offset: u64, detail: Detail) -> Option<(&Rows<'a>, usize)> {
        let starts = match detail {
            Detail::EveryRow => &self.every_row,
            Detail::LineChanges => &self.line_changes,
        };
        let start = starts[starts
            .partition_point(|start| start.offset <= offset)
            .checked_sub(1)?];
        Some((&self.sequences[start.sequence], start.row))
    }

    /// Innermost first.
    pub fn chain(&self, offset: u64, detail: Detail) -> Vec<Place<'a>> {
        let Some((sequence, innermost)) = self.row_at(offset, detail) else {
            return Vec::new();
        };
        // A call site comes before what is inlined into it, so a chain cannot loop.
        let outward = std::iter::successors(Some(innermost), |&at| {
            (sequence.rows[at].caller as usize)
                .checked_sub(1)
                .filter(|&caller| caller < at)
        });
        outward
            .take(MAX_INLINE_DEPTH)
            .map_while(|at| sequence.place(&sequence.rows[at]))
            .collect()
    }

    /// The innermost row's line, and its file if the unit has that file.
    pub fn line(&self, offset: u64) -> Option<(Option<&'a str>, u32)> {
        let (sequence, at) = self.row_at(offset, Detail::EveryRow)?;
        let row = &sequence.rows[at];
        Some((sequence.place(row).map(|place| place.file), row.line))
    }
}
