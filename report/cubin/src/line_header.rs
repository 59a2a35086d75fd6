//! The header of one unit of a DWARF line table, as ptxas writes it.

use gimli::{EndianSlice, LittleEndian, Reader};
use gpuprof_record::ptx_path::with_letters;

use super::error::{Budget, CubinError};

pub(super) type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Linux opens no longer path, and reports repeat a path for each line.
const MAX_PATH_BYTES: usize = 4096;

/// A file that a line table names.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SourceFile {
    /// On the machine where the cubin was built, which may have run Windows.
    pub path: String,
    /// The file's size when it was compiled. Not every compiler records it.
    pub size_bytes: Option<u64>,
    /// The file's modification time when it was compiled, in seconds since 1970.
    pub modified_s: Option<u64>,
}

/// What is needed to run a unit's line program.
#[derive(Clone, Copy)]
pub(super) struct Encoding<'a> {
    pub address_step: u8,
    pub line_base: i8,
    /// Never zero.
    pub line_range: u8,
    pub opcode_base: u8,
    pub operand_counts: &'a [u8],
}

pub(super) struct UnitHeader<'a> {
    pub encoding: Encoding<'a>,
    pub files: Vec<SourceFile>,
    /// Where the unit's function names start in `.debug_str`: NVIDIA's addition to the header.
    pub names_base: u32,
    pub program: Bytes<'a>,
}

impl<'a> UnitHeader<'a> {
    /// Takes one unit off the front of `section`.
    pub fn parse(section: &mut Bytes<'a>, budget: &mut Budget) -> Result<Self, CubinError> {
        let (length, format) = section.read_initial_length()?;
        let mut unit = section.split(length)?;
        let version = unit.read_u16()?;
        if !(2..=4).contains(&version) {
            return Err(CubinError::LineTableVersion(version));
        }
        let header_length = unit.read_length(format)?;
        let mut header = unit.split(header_length)?;
        let encoding = parse_encoding(&mut header, version)?;
        let files = parse_files(&mut header, budget)?;
        let names_base = header.read_u32().unwrap_or(0);
        Ok(Self {
            encoding,
            files,
            names_base,
            program: unit,
        })
    }
}

fn parse_encoding<'a>(header: &mut Bytes<'a>, version: u16) -> Result<Encoding<'a>, CubinError> {
    let address_step = header.read_u8()?;
    // `default_is_stmt`, and from version 4 `maximum_operations_per_instruction` before it.
    header.skip(if version >= 4 { 2 } else { 1 })?;
    let (line_base, line_range, opcode_base) =
        (header.read_i8()?, header.read_u8()?, header.read_u8()?);
    if line_range == 0 || opcode_base == 0 {
        return Err(CubinError::damaged(
            "line table: no line range or opcode base",
        ));
    }
    let operand_counts = header.split(usize::from(opcode_base - 1))?.slice();
    Ok(Encoding {
        address_step,
        line_base,
        line_range,
        opcode_base,
        operand_counts,
    })
}

fn parse_files(header: &mut Bytes<'_>, budget: &mut Budget) -> Result<Vec<SourceFile>, CubinError> {
    let mut folders = Vec::new();
    while let folder @ [_, ..] = header.read_null_terminated_slice()?.slice() {
        folders.push(folder);
    }
    let mut files = Vec::new();
    while let name @ [_, ..] = header.read_null_terminated_slice()?.slice() {
        let folder = header.read_uleb128()?.checked_sub(1);
        let path = path(
            folder
                .and_then(|index| folders.get(index as usize))
                .copied(),
            name,
        );
        if path.len() > MAX_PATH_BYTES {
            return Err(CubinError::Damaged(format!(
                "a path is longer than the limit of {MAX_PATH_BYTES} bytes"
            )));
        }
        budget.spend(path.len() + size_of::<SourceFile>())?;
        let recorded = |value: u64| (value != 0).then_some(value);
        let modified_s = recorded(header.read_uleb128()?);
        let size_bytes = recorded(header.read_uleb128()?);
        files.push(SourceFile {
            path,
            size_bytes,
            modified_s,
        });
    }
    Ok(files)
}

/// PTX spells letters outside ASCII in octal, and ptxas takes the last backslash for the end of the folder.
fn path(folder: Option<&[u8]>, name: &[u8]) -> String {
    let joined = |separator: &[u8]| match folder {
        Some(folder) => [folder.strip_suffix(b"/").unwrap_or(folder), separator, name].concat(),
        None => name.to_vec(),
    };
    let may_be_cut = matches!(name, [b'2', b'0'..=b'7', b'0'..=b'7', ..]);
    let mended = may_be_cut.then(|| with_letters(&joined(b"\\"))).flatten();
    let whole = joined(b"/");
    (mended.or_else(|| with_letters(&whole)))
        .unwrap_or_else(|| String::from_utf8_lossy(&whole).into())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_gets_its_letters_back_wherever_ptxas_cut_it() {
        for (folder, name, expected) in [
            (r"/a/gr\303\266\303", "237e.cu", "/a/größe.cu"),
            (r"/caf\303\251/\346\240", "270.cu", "/café/核.cu"),
            (r"/caf\303\251", "251.cu", "/café/251.cu"),
            (r"/caf\303\251", "k.cu", "/café/k.cu"),
            ("/café/", "é.cu", "/café/é.cu"),
            (r"C:\work\2024", "201.cu", r"C:\work\2024/201.cu"),
        ] {
            assert_eq!(
                super::path(Some(folder.as_bytes()), name.as_bytes()),
                expected
            );
        }
    }
}
