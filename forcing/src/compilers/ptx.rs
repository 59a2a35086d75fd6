//! What ties PTX to the cubins that are built from it.

use std::hash::{DefaultHasher, Hash, Hasher};

use gpuprof_record::ptx_path::unescape;
use object::Endianness;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};

/// A hash of the statements and their line numbers. A cubin's copy of its PTX keeps those, and
/// drops indents, most comments and the debug directives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl Fingerprint {
    pub fn of_ptx(ptx: &[u8]) -> Self {
        Self::of_lines(ptx, b'\n')
    }

    /// A linked cubin has one for each input.
    pub fn all_in(cubin: &[u8]) -> object::Result<Vec<Self>> {
        let header = FileHeader64::<Endianness>::parse(cubin)?;
        let endian = header.endian()?;
        let sections = header.sections(endian, cubin)?;
        let is_ptx = |name: &[u8]| name.starts_with(b".nv_debug_ptx_txt");
        sections
            .iter()
            .filter(|section| sections.section_name(endian, section).is_ok_and(is_ptx))
            .map(|section| Ok(Self::of_lines(section.data(endian, cubin)?, 0)))
            .collect()
    }

    fn of_lines(text: &[u8], separator: u8) -> Self {
        let mut hasher = DefaultHasher::new();
        for (number, line) in text.split(|&byte| byte == separator).enumerate() {
            let comment = line.windows(2).position(|pair| pair == b"//");
            let code = line[..comment.unwrap_or(line.len())].trim_ascii();
            if code.ends_with(b";") || code.ends_with(b"(") || code.ends_with(b")") {
                (number, code).hash(&mut hasher);
            }
        }
        Self(hasher.finish())
    }
}

/// The path of each `.file` directive: as it is spelt there and in line tables, and as it really is.
pub fn files(ptx: &[u8]) -> impl Iterator<Item = (&[u8], Vec<u8>)> {
    ptx.split(|&byte| byte == b'\n')
        .filter(|line| line.trim_ascii_start().starts_with(b".file"))
        .filter_map(|line| line.split(|&byte| byte == b'"').nth(1))
        .map(|spelling| (spelling, unescape(spelling)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_given_both_ways() {
        let spelling = br"/caf\303\251/a\\b.cu";
        let ptx = [b"ret;\n\t.file\t1 \"", &spelling[..], b"\", 0, 0\n"].concat();
        let expected = (&spelling[..], r"/café/a\b.cu".into());
        assert_eq!(files(&ptx).collect::<Vec<_>>(), [expected]);
    }
}
