//! The files and the code that a process has mapped, at one moment.

use std::ffi::OsStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::memory::{Page, PageSource};
use crate::target::Target;

const VDSO: &[u8] = b"[vdso]";

#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    pub place: Range<u64>,
    pub is_code: bool,
    pub offset: u64,
    inode: u64,
    name: Box<[u8]>,
}

impl Mapping {
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut text = || str::from_utf8(fields.next()?).ok();
        let hex = |text| u64::from_str_radix(text, 16).ok();
        let ((start, end), access) = (text()?.split_once('-')?, text()?);
        let (offset, _device, inode) = (text()?, text()?, text()?);
        Some(Self {
            place: hex(start)?..hex(end)?,
            is_code: access.contains('x'),
            offset: hex(offset)?,
            inode: inode.parse().ok()?,
            name: fields.next().unwrap_or_default().trim_ascii_start().into(),
        })
    }

    /// False for code that the program has generated.
    pub fn has_image(&self) -> bool {
        self.name.starts_with(b"/") || *self.name == *VDSO
    }

    pub fn path(&self) -> &[u8] {
        self.name.strip_suffix(b" (deleted)").unwrap_or(&self.name)
    }

    /// `None` if it was deleted: what is at that path now is another file.
    pub fn file(&self) -> Option<&Path> {
        (self.name.starts_with(b"/") && self.path().len() == self.name.len())
            .then(|| Path::new(OsStr::from_bytes(&self.name)))
    }
}

/// In the order of their addresses.
#[derive(Default)]
pub struct Maps(Vec<Mapping>);

impl Maps {
    pub fn parse(text: &[u8]) -> Self {
        let all = text.split(|&byte| byte == b'\n').filter_map(Mapping::parse);
        Self(all.filter(|it| it.is_code || it.has_image()).collect())
    }

    fn up_to(&self, address: u64) -> &[Mapping] {
        &self.0[..self.0.partition_point(|it| it.place.start <= address)]
    }

    fn at(&self, address: u64) -> Option<&Mapping> {
        (self.up_to(address).last()).filter(|it| it.place.contains(&address))
    }

    pub fn code_at(&self, address: u64) -> Option<&Mapping> {
        self.at(address).filter(|it| it.is_code)
    }

    /// The code of each image. The executable's comes first.
    pub fn images(&self) -> impl Iterator<Item = &Mapping> {
        self.0.iter().filter(|it| it.is_code && it.has_image())
    }

    /// Where the start of the file of `code` is mapped.
    pub fn head_of(&self, code: &Mapping) -> Option<u64> {
        let is_head =
            |it: &&Mapping| it.offset == 0 && (it.inode, &it.name) == (code.inode, &code.name);
        Some(
            self.up_to(code.place.start)
                .iter()
                .rfind(is_head)?
                .place
                .start,
        )
    }
}

/// The constant parts of images. They are read from memory, which has them even if their file has been
/// deleted, and from their files where that is forbidden or the process is gone.
pub struct Contents<'a> {
    pub maps: &'a Maps,
    /// `None` once its memory is another program's.
    pub target: Option<Target>,
}

impl PageSource for Contents<'_> {
    fn read_page(&self, address: u64, into: &mut Page) -> bool {
        if self
            .target
            .is_some_and(|target| target.read_page(address, into))
        {
            return true;
        }
        let Some(mapping) = self.maps.at(address) else {
            return false;
        };
        if *mapping.name == *VDSO && self.target.is_some_and(Target::is_own) {
            // SAFETY: this process's vDSO is readable, and is never unmapped.
            *into = unsafe { (address as *const Page).read() };
            return true;
        }
        let offset = mapping.offset + (address - mapping.place.start);
        let read = |path| File::open(path)?.read_at(into, offset);
        matches!(mapping.file().map(read), Some(Ok(1..)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_may_hold_spaces_and_code_may_have_no_file() {
        let maps = Maps::parse(
            "1000-2000 r--p 00000000 fe:00 12     /opt/my libs/é.so (deleted)\n\
             2000-3000 r-xp 00001000 fe:00 12     /opt/my libs/é.so (deleted)\n\
             3000-4000 rwxp 00000000 00:00 0 \n\
             4000-5000 rw-p 00000000 00:00 0      [heap]\n"
                .as_bytes(),
        );
        let library = maps.code_at(0x2fff).unwrap();
        assert_eq!(library.path(), "/opt/my libs/é.so".as_bytes());
        assert_eq!(
            (library.file(), maps.head_of(library)),
            (None, Some(0x1000))
        );
        assert!(!maps.code_at(0x3000).unwrap().has_image());
        assert_eq!([0x1000, 0x4000].map(|at| maps.code_at(at)), [None, None]);
    }
}
