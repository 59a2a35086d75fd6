//! Code objects: which one is at an address now, and its name, file and lines.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use gpuprof_record::{Frame, PythonCode, PythonCodeId, Record, limits};
use rustc_hash::FxHashMap;

use super::chain::{Link, PythonFrame, field, mix};
use super::interpreter::Interpreter;
use super::layout::{BYTES_DATA, Layout, OBJECT_SIZE, OBJECT_TYPE, TEXT_LENGTH, TEXT_STATE};
use super::lines;
use crate::definitions::lock;
use crate::memory::Memory;
use gpuprof_record::outbox::Outbox;

/// Past this the tables start afresh.
const TABLE_BYTES: usize = 4 << 20;
const MAX_LINE_TABLE_BYTES: u64 = 2 << 20;

/// Tells a code object from the others that have had its address, since one can be freed at any time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp(pub u64);

/// Gives `None` for what is not a code object.
#[inline]
pub fn stamp(interpreter: &Interpreter, code: u64, memory: &mut impl Memory) -> Option<Stamp> {
    let layout = &interpreter.layout;
    if field(memory, code, OBJECT_TYPE)? != interpreter.code_type {
        return None;
    }
    if let Some(offset) = layout.code_version
        && let version @ 1.. = memory.int(code + offset)?
    {
        return Some(Stamp(mix(mix(0, code), version.into())));
    }
    // The allocator hands the same addresses to its name and file too, so their contents must count.
    let mut digest = mix(
        mix(0, code),
        memory.int(code + layout.code_first_line)?.into(),
    );
    for (offset, tail_words) in [(layout.code_name, 4), (layout.code_file, 8)] {
        let text = Text::at(layout, field(memory, code, offset)?, memory)?;
        digest = mix(
            digest,
            digest_of_tail(text.data, text.bytes, tail_words, memory)?,
        );
    }
    let table = field(memory, code, layout.code_lines)?;
    let bytes = field(memory, table, OBJECT_SIZE)?;
    Some(Stamp(mix(
        digest,
        digest_of_tail(table + BYTES_DATA, bytes, 8, memory)?,
    )))
}

/// The length and the last words of some bytes, whose allocation is a whole number of words.
#[inline]
fn digest_of_tail(data: u64, bytes: u64, words: u64, memory: &mut impl Memory) -> Option<u64> {
    let end = bytes.div_ceil(8);
    (end.saturating_sub(words)..end).try_fold(bytes, |digest, index| {
        let word = field(memory, data, index.wrapping_mul(8))?;
        Some(digest.rotate_left(7) ^ mix(index, word))
    })
}

/// The characters of a `str`.
struct Text {
    data: u64,
    bytes: u64,
    character_bytes: u64,
}

impl Text {
    #[inline]
    fn at(layout: &Layout, object: u64, memory: &mut impl Memory) -> Option<Self> {
        let state = field(memory, object, TEXT_STATE)?;
        let (character_bytes, compact, ascii) = (state >> 2 & 7, state & 32 != 0, state & 64 != 0);
        let data = match (compact, ascii) {
            (true, true) => object + layout.ascii_data,
            (true, false) => object + layout.compact_data,
            // An instance of a subclass points to its characters.
            (false, _) => field(memory, object, layout.compact_data)?,
        };
        let bytes = field(memory, object, TEXT_LENGTH)?.checked_mul(character_bytes)?;
        matches!(character_bytes, 1 | 2 | 4).then_some(Self {
            data,
            bytes,
            character_bytes,
        })
    }

    fn read(&self, memory: &mut impl Memory) -> Option<String> {
        let bytes = memory.bytes(self.data, self.bytes.min(limits::NAME_BYTES as u64 / 2))?;
        let character = |bytes: &[u8]| {
            let number = bytes
                .iter()
                .rfold(0, |number, &byte| number << 8 | u32::from(byte));
            char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        Some(
            bytes
                .chunks(self.character_bytes as usize)
                .map(character)
                .collect(),
        )
    }
}

/// How sure it is that a function runs a backward pass on other threads. The later is the surer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backward {
    ByName,
    PyTorch,
}

impl Backward {
    fn of(function: &str, file: &str) -> Option<Self> {
        match function {
            "_engine_run_backward" => Some(Self::PyTorch),
            "backward" | "grad" if file.ends_with("autograd/__init__.py") => Some(Self::PyTorch),
            "backward" => Some(Self::ByName),
            _ => None,
        }
    }
}

pub struct Code {
    /// `None` for the frame that the interpreter puts under a call of `__init__`, and never shows.
    id: Option<PythonCodeId>,
    first_line: u32,
    table: Vec<u8>,
    pub backward: Option<Backward>,
}

impl Code {
    /// The outer `None` is for a position that this code does not have.
    pub fn frame(&self, layout: &Layout, link: &Link) -> Option<Option<PythonFrame>> {
        let Some(code) = self.id else {
            return Some(None);
        };
        let decode = match layout.code_instructions {
            Some(_) => lines::line_in_locations,
            None => lines::line_in_pairs,
        };
        let line = match link.position {
            -1 => self.first_line,
            // A tool may have stripped the table.
            _ if self.table.is_empty() => 0,
            position => decode(&self.table, self.first_line, position.try_into().ok()?)?,
        };
        Some(Some(PythonFrame {
            frame: Frame::Python { code, line },
            anchor: link.anchor,
        }))
    }
}

pub struct Codes {
    outbox: &'static Outbox,
    tables: Mutex<Tables>,
    next_id: AtomicU32,
}

#[derive(Default)]
struct Tables {
    by_stamp: FxHashMap<Stamp, Arc<Code>>,
    /// By function and file, so that code that is compiled again and again has one id.
    ids: FxHashMap<(String, String), PythonCodeId>,
    bytes: usize,
}

impl Codes {
    pub fn new(outbox: &'static Outbox, first_id: u32) -> Self {
        Self {
            outbox,
            tables: Mutex::default(),
            next_id: AtomicU32::new(first_id),
        }
    }

    pub fn known(&self, stamp: Stamp) -> Option<Arc<Code>> {
        lock(&self.tables).by_stamp.get(&stamp).cloned()
    }

    /// Reads a code object, and keeps it if `is_intact` then says that it was not freed meanwhile.
    pub fn learn<M: Memory>(
        &self,
        layout: &Layout,
        (code, stamp): (u64, Stamp),
        memory: &mut M,
        is_intact: impl FnOnce(&mut M) -> bool,
    ) -> Option<Arc<Code>> {
        let mut text =
            |offset| Text::at(layout, field(memory, code, offset)?, memory)?.read(memory);
        let (function, file) = (text(layout.code_name)?, text(layout.code_file)?);
        let first_line = memory.int(code + layout.code_first_line)?;
        let table = field(memory, code, layout.code_lines)?;
        let table = match field(memory, table, OBJECT_SIZE)? {
            bytes @ ..MAX_LINE_TABLE_BYTES => memory.bytes(table + BYTES_DATA, bytes)?,
            _ => Vec::new(),
        };
        if !is_intact(memory) {
            return None;
        }
        let mut tables = lock(&self.tables);
        if tables.bytes > TABLE_BYTES {
            *tables = Tables::default();
        }
        tables.bytes += function.len() + file.len() + table.len() + 200;
        let backward = Backward::of(&function, &file);
        let id = (file != "__init__").then(|| {
            *tables
                .ids
                .entry((function, file))
                .or_insert_with_key(|(function, file)| {
                    let id = PythonCodeId(self.next_id.fetch_add(1, Relaxed));
                    let (function, file) = (function.clone(), file.clone());
                    self.outbox
                        .send(Record::PythonCode(PythonCode { id, function, file }));
                    id
                })
        });
        let code = Arc::new(Code {
            id,
            first_line,
            table,
            backward,
        });
        tables.by_stamp.insert(stamp, code.clone());
        Some(code)
    }
}
