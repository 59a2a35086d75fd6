//! Functions, files and lines for the addresses of one host binary.

use std::path::Path;

use gimli::{EndianSlice, LittleEndian};
use gpuprof_record::limits::name_text;
use gpuprof_record::resolved::{ImageState, Symbol};
use object::Object;
use rustc_hash::FxHashMap;

use super::binary::Binary;
use super::debug_file::{self, ElfOnDisk};
use super::dwarf::{self, Bytes};
use super::source_file::modified_unix_ns;
use super::symbol_table::{self, is_mangled, readable};

/// Deeper inlining keeps its innermost frames and the function that was called.
const MAX_INLINED_FRAMES: usize = 48;

type Context<'a> = addr2line::Context<Bytes<'a>>;

pub(super) struct ImageSymbols {
    pub state: ImageState,
    /// Only the addresses that something is known of.
    pub frames: FxHashMap<u64, Vec<Symbol>>,
}

/// `addresses` are sorted. Nothing is taken from a file that is not of the build that ran.
pub(super) fn look_up(binary: &Binary, addresses: &[u64]) -> ImageSymbols {
    let path = Path::new(&binary.path);
    let on_disk = path.is_absolute().then(|| ElfOnDisk::open(path)).flatten();
    let state_without_file = match on_disk {
        Some(_) => ImageState::Rebuilt,
        // `[vdso]` and its like were never files.
        None if binary.path.starts_with('[') => ImageState::Stripped,
        None => ImageState::Missing,
    };
    let own = on_disk.filter(|file| is_same_build(file, binary));
    let separate = match &own {
        Some(own) if has_dwarf(own) => None,
        _ => debug_file::by_build_id(&binary.build_id, path)
            .or_else(|| own.as_ref()?.linked_debug_file()),
    };
    let files: Vec<_> = separate.iter().chain(&own).collect();
    let elves: Vec<_> = files.iter().filter_map(|file| file.parse()).collect();
    let Some(best) = elves.first() else {
        return ImageSymbols {
            state: state_without_file,
            frames: FxHashMap::default(),
        };
    };

    let tables: Vec<_> = elves
        .iter()
        .map(|elf| symbol_table::names(elf, addresses))
        .collect();
    let name_at = |index: usize| tables.iter().find_map(|names| names[index]);
    let named: Vec<_> = (addresses.iter().enumerate())
        .map(|(index, &address)| (address, name_at(index).is_some()))
        .collect();

    let supplement = files[0].supplement();
    let supplement = supplement
        .as_ref()
        .and_then(ElfOnDisk::parse)
        .map(|elf| dwarf::load(&elf, None));
    let sections = dwarf::load(best, Some(&named));
    let dwarf = sections.borrow_with_sup(supplement.as_ref(), |section| {
        EndianSlice::new(section, LittleEndian)
    });
    let context = Context::from_dwarf(dwarf).ok();

    let mut frames = FxHashMap::default();
    for (index, &address) in addresses.iter().enumerate() {
        let found = frames_at(context.as_ref(), address, name_at(index));
        if !found.is_empty() {
            frames.insert(address, found);
        }
    }
    // A binary may have debug info for no more than its start-up code.
    let state = if frames.values().flatten().any(|frame| frame.line.is_some()) {
        ImageState::DebugInfo
    } else if elves.iter().any(|elf| elf.symbol_table().is_some()) {
        ImageState::Symbols
    } else {
        ImageState::Stripped
    };
    ImageSymbols { state, frames }
}

fn is_same_build(file: &ElfOnDisk, binary: &Binary) -> bool {
    if binary.build_id.is_empty() {
        file.metadata.len() == binary.size_bytes
            && modified_unix_ns(&file.metadata) == binary.modified_unix_ns
    } else {
        file.has_build_id(&binary.build_id)
    }
}

fn has_dwarf(file: &ElfOnDisk) -> bool {
    file.parse().is_some_and(|elf| elf.has_debug_symbols())
}

/// The function that was called, then those inlined into it.
fn frames_at(
    context: Option<&Context<'_>>,
    address: u64,
    table_name: Option<&[u8]>,
) -> Vec<Symbol> {
    let mut frames = Vec::new();
    let mut found = context.and_then(|context| context.find_frames(address).skip_all_loads().ok());
    while let Some(frame) = found.as_mut().and_then(|found| found.next().ok()?) {
        let (file, line) = frame
            .location
            .map_or((None, None), |place| (place.file, place.line));
        if frames.len() > MAX_INLINED_FRAMES {
            frames.pop();
        }
        frames.push((
            frame.function.map(|function| function.name.slice()),
            file,
            line,
        ));
    }
    frames.reverse();
    match (frames.first_mut(), table_name) {
        (None, Some(_)) => frames.push((table_name, None, None)),
        (Some((name, ..)), Some(table)) if name.is_none_or(|name| is_better_name(table, name)) => {
            *name = table_name
        }
        _ => {}
    }
    let symbol = |(name, file, line): (Option<&[u8]>, Option<&str>, _)| Symbol {
        function: name.map(readable),
        file: file.map(|file| name_text(file.as_bytes())),
        line,
    };
    frames.into_iter().map(symbol).collect()
}

/// DWARF gives a static C++ function its bare name, and calls glibc's `read` `__GI___libc_read`.
fn is_better_name(from_table: &[u8], from_dwarf: &[u8]) -> bool {
    let is_internal = |name: &[u8]| name.starts_with(b"__");
    is_mangled(from_table) && !is_mangled(from_dwarf)
        || is_internal(from_dwarf) && !is_internal(from_table)
}
