//! One function of a cubin, with its line tables decoded.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::elf::Architecture;
use super::line_table::{Detail, FunctionLines, Place};
use super::machine_code::{MachineCode, UnknownArchitecture};
use super::ptx_text::PtxText;

pub(super) const PTX_SECTION: &str = ".nv_debug_ptx_txt";

/// The best lines that a function has.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Source,
    Ptx,
    None,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PtxLine<'a> {
    /// The section that holds the text, which is what nvdisasm gives as the file.
    pub file: &'a str,
    pub line: u32,
    pub text: Option<Cow<'a, str>>,
}

/// Offsets are bytes from the function's start, as in PC samples.
pub struct Function<'a> {
    pub(super) architecture: Architecture,
    pub(super) ptx_texts: &'a BTreeMap<Cow<'a, str>, PtxText<'a>>,
    pub(super) code: &'a [u8],
    pub(super) info: &'a [u8],
    pub(super) source: FunctionLines<'a>,
    pub(super) ptx: FunctionLines<'a>,
}

impl<'a> Function<'a> {
    /// Device functions that were compiled into this one count as its code.
    pub fn size_bytes(&self) -> u64 {
        self.code.len() as u64
    }

    /// Decodes the instructions: keep the result for all of the function's offsets.
    pub fn machine_code(&self) -> Result<MachineCode, UnknownArchitecture> {
        MachineCode::decode(self.code, self.info, self.architecture)
    }

    pub fn line_kind(&self) -> LineKind {
        match (self.source.is_empty(), self.ptx.is_empty()) {
            (false, _) => LineKind::Source,
            (true, false) => LineKind::Ptx,
            (true, true) => LineKind::None,
        }
    }

    /// The source line of an instruction, then the calls that it is inlined into, outward. Empty if it has none.
    ///
    /// This is what nvdisasm lists: neighbouring instructions of one inlined line all get the calls of the first.
    pub fn source_chain(&self, offset: u64) -> Vec<Place<'a>> {
        self.chain(offset, Detail::LineChanges)
    }

    /// Like [`Self::source_chain`], with the same innermost line, but always with the instruction's own
    /// calls. Causes need that: three `__ldg` calls in a row are three neighbouring loads.
    pub fn exact_chain(&self, offset: u64) -> Vec<Place<'a>> {
        self.chain(offset, Detail::EveryRow)
    }

    fn chain(&self, offset: u64, detail: Detail) -> Vec<Place<'a>> {
        if offset < self.size_bytes() {
            self.source.chain(offset, detail)
        } else {
            Vec::new()
        }
    }

    pub fn ptx_line(&self, offset: u64) -> Option<PtxLine<'a>> {
        let (file, line) = self
            .ptx
            .line(offset)
            .filter(|_| offset < self.size_bytes())?;
        // Only a cubin that can be linked names its text's section.
        let file = file.unwrap_or(PTX_SECTION);
        let text = self.ptx_texts.get(file).and_then(|text| text.line(line));
        Some(PtxLine { file, line, text })
    }
}
