//! Reads cubins: source lines, inline chains and PTX lines for each instruction, and what it waits for.
//!
//! No NVIDIA tool is needed, and the bytes are not trusted.
#![forbid(unsafe_code)]

mod blame;
mod disassemble;
mod elf;
mod error;
mod flow;
mod function;
mod holding;
mod instruction;
mod kind;
mod likeness;
mod line_header;
mod line_program;
mod line_table;
mod machine_code;
mod pipe;
mod ptx_text;
mod queue;
mod split;

use std::borrow::Cow;
use std::collections::BTreeMap;

pub use blame::{Blame, Cause};
pub use disassemble::{DisassembleError, disassemble, nvdisasm_path};
pub use elf::Architecture;
pub use error::CubinError;
pub use function::{Function, LineKind, PtxLine};
pub use kind::{InstructionKind, Variant};
pub use line_header::SourceFile;
pub use line_table::{MAX_INLINE_DEPTH, Place};
pub use machine_code::{MachineCode, UnknownArchitecture};
pub use pipe::Pipe;
pub use ptx_text::PtxText;
pub use queue::{Filler, Filling, Observed, Queue};
pub use split::split_samples;

use elf::{Elf, Section};
use error::Budget;
use function::PTX_SECTION;
use line_table::LineTable;

/// A cubin, indexed. Rows are decoded only for the functions that are asked for.
pub struct Cubin<'a> {
    architecture: Architecture,
    has_debug_info: bool,
    code: BTreeMap<Cow<'a, str>, Section<'a>>,
    /// Each function's `.nv.info` section.
    info: BTreeMap<Cow<'a, str>, &'a [u8]>,
    source: LineTable<'a>,
    ptx: LineTable<'a>,
    ptx_texts: BTreeMap<Cow<'a, str>, PtxText<'a>>,
}

impl<'a> Cubin<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, CubinError> {
        let budget = &mut Budget::for_input(bytes.len());
        let elf = Elf::parse(bytes, budget)?;
        let (mut code, mut info, mut ptx_texts) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for &section in &elf.sections {
            if let Some(symbol) = section.name.strip_prefix(b".text.") {
                code.insert(String::from_utf8_lossy(symbol), section);
            } else if let Some(symbol) = section.name.strip_prefix(b".nv.info.") {
                info.insert(String::from_utf8_lossy(symbol), section.data);
            } else if section.name.starts_with(PTX_SECTION.as_bytes()) {
                ptx_texts.insert(
                    String::from_utf8_lossy(section.name),
                    PtxText::new(section.data),
                );
            }
        }
        Ok(Self {
            architecture: elf.architecture,
            has_debug_info: elf.section(".nv_debug_info_reg_sass").is_some(),
            code,
            info,
            source: LineTable::parse(&elf, ".debug_line", budget)?,
            ptx: LineTable::parse(&elf, ".nv_debug_line_sass", budget)?,
            ptx_texts,
        })
    }

    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// Whether it was built with debug info (`-G`), which turns the optimizer off. Line info alone does not count.
    pub fn has_debug_info(&self) -> bool {
        self.has_debug_info
    }

    /// The mangled names of its functions, sorted.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.code.keys().map(|symbol| symbol.as_ref())
    }

    /// Decodes one function's line tables: keep the result for all of its offsets.
    pub fn function(&self, symbol: &str) -> Option<Function<'_>> {
        let section = self.code.get(symbol)?;
        Some(Function {
            architecture: self.architecture,
            ptx_texts: &self.ptx_texts,
            code: section.data,
            info: self.info.get(symbol).copied().unwrap_or_default(),
            source: self.source.function(section.index),
            ptx: self.ptx.function(section.index),
        })
    }

    /// Every file that its source lines can name. A linked cubin may list one twice.
    pub fn source_files(&self) -> &[SourceFile] {
        &self.source.files
    }

    /// The PTX that [`PtxLine::file`] names.
    pub fn ptx_text(&self, file: &str) -> Option<&PtxText<'a>> {
        self.ptx_texts.get(file)
    }
}
