//! Whether the device code that nvcc put in a program has line info.
//!
//! The section `.nv_fatbin` holds containers: a 16-byte header, then entries. An entry's header gives its kind
//! (PTX or cubin), its size, and whether it is compressed with LZ4 or Zstandard.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use gpuprof_report::cubin::Cubin;
use object::{Object, ObjectSection, ReadCache};

use super::finding::{Finding, Reason};

const MAGIC: u64 = 0xba55_ed50;
const PTX: u64 = 1;
const CUBIN: u64 = 2;
const LZ4: u64 = 0x2000;
const ZSTANDARD: u64 = 0x8000;
/// A program that links a large library has thousands; its own come first.
const MAX_ENTRIES: usize = 200;
const MAX_ENTRY_BYTES: u64 = 256 << 20;

pub fn line_info(program: &Path) -> Finding {
    let cache = ReadCache::new(File::open(program)?);
    let section = object::File::parse(&cache)
        .ok()
        .and_then(|file| file.section_by_name(".nv_fatbin")?.data().ok());
    let entries: Vec<Entry> = entries(section.unwrap_or_default())
        .take(MAX_ENTRIES)
        .collect();
    let of_kind = |kind| {
        entries
            .iter()
            .filter(move |entry| entry.kind == kind)
            .filter_map(Entry::has_lines)
    };
    // The driver compiles the PTX only when no cubin fits.
    let mut modules: Vec<bool> = of_kind(CUBIN).collect();
    if modules.is_empty() {
        modules.extend(of_kind(PTX));
    }
    match (modules.iter().filter(|&&has_lines| has_lines).count(), modules.len()) {
        (_, 0) => Ok("no kernels were found in the file itself; those from libraries or a JIT are judged when recorded".into()),
        (0, _) => Err(Reason::new("no_line_info", "Its kernels have no line info, so samples cannot be placed on source lines", "Rebuild with `nvcc -lineinfo`, which does not change the code")),
        (with, all) if with == all => Ok("its kernels have line info".into()),
        (with, all) => Ok(format!("{with} of {all} modules looked at have line info; build the rest with `nvcc -lineinfo`")),
    }
}

struct Entry<'a> {
    kind: u64,
    header: &'a [u8],
    stored: &'a [u8],
}

/// A little-endian number of `size` bytes.
fn number(bytes: &[u8], at: usize, size: usize) -> Option<u64> {
    Some(
        bytes
            .get(at..at + size)?
            .iter()
            .rev()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)),
    )
}

fn entries(mut section: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    let mut container: &[u8] = &[];
    std::iter::from_fn(move || {
        while container.is_empty() {
            // Containers are aligned with zeros.
            section = &section[section.iter().position(|&byte| byte != 0)?..];
            number(section, 0, 4).filter(|&magic| magic == MAGIC)?;
            let body = section.get(number(section, 6, 2)?.max(16) as usize..)?;
            (container, section) = body.split_at_checked(number(section, 8, 8)? as usize)?;
        }
        let (header, rest) =
            container.split_at_checked(number(container, 4, 4)?.max(16) as usize)?;
        let stored;
        (stored, container) = rest.split_at_checked(number(header, 8, 8)? as usize)?;
        Some(Entry {
            kind: number(header, 0, 2)?,
            header,
            stored,
        })
    })
}

impl Entry<'_> {
    fn bytes(&self) -> Option<Cow<'_, [u8]>> {
        let flags = number(self.header, 40, 8)?;
        if flags & (LZ4 | ZSTANDARD) == 0 {
            return Some(self.stored.into());
        }
        let packed = self.stored.get(..number(self.header, 16, 4)? as usize)?;
        let size = number(self.header, 56, 8).filter(|&size| size <= MAX_ENTRY_BYTES)?;
        if flags & LZ4 != 0 {
            return lz4_flex::decompress(packed, size as usize)
                .ok()
                .map(Cow::from);
        }
        let mut bytes = Vec::new();
        ruzstd::decoding::StreamingDecoder::new(packed)
            .ok()?
            .take(size)
            .read_to_end(&mut bytes)
            .ok()?;
        Some(bytes.into())
    }

    /// `None` for an entry with no kernel, or one that cannot be read.
    fn has_lines(&self) -> Option<bool> {
        let bytes = self.bytes()?;
        if self.kind == PTX {
            let text = String::from_utf8_lossy(&bytes);
            return text
                .contains(".entry")
                .then(|| text.split_whitespace().any(|word| word == ".loc"));
        }
        let cubin = Cubin::parse(&bytes).ok()?;
        cubin
            .symbols()
            .next()
            .map(|_| !cubin.source_files().is_empty())
    }
}
