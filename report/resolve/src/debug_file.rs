//! Opens a host binary and the separate files that may hold its debug info.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gpuprof_record::folder;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ReadCache};

pub(super) type Elf<'a> = ElfFile64<'a, Endianness, &'a ReadCache<File>>;

/// Only the parts that are asked for are read: most of a large library is code.
pub(super) struct ElfOnDisk {
    path: PathBuf,
    pub metadata: Metadata,
    cache: ReadCache<File>,
}

impl ElfOnDisk {
    pub fn open(path: &Path) -> Option<Self> {
        let path = path.canonicalize().ok()?;
        let file = folder::open_inside(&path).ok()?;
        Some(Self {
            path,
            metadata: file.metadata().ok()?,
            cache: ReadCache::new(file),
        })
    }

    pub fn parse(&self) -> Option<Elf<'_>> {
        Elf::parse(&self.cache).ok()
    }

    pub fn has_build_id(&self, build_id: &[u8]) -> bool {
        self.parse()
            .is_some_and(|elf| elf.build_id() == Ok(Some(build_id)))
    }

    /// The file that `.gnu_debuglink` names, if it is of this very build.
    pub fn linked_debug_file(&self) -> Option<Self> {
        let elf = self.parse()?;
        let (name, crc) = elf.gnu_debuglink().ok()??;
        let (home, name) = (self.path.parent()?, OsStr::from_bytes(name));
        let mirrored = Path::new(SYSTEM_DEBUG_FOLDER).join(home.strip_prefix("/").ok()?);
        let candidates = [home.to_owned(), home.join(".debug"), mirrored].into_iter();
        candidates
            .filter_map(|folder| Self::open(&folder.join(name)))
            .find(|file| {
                file.path != self.path
                    && match elf.build_id() {
                        Ok(Some(build_id)) => file.has_build_id(build_id),
                        _ => checksum(&file.path) == Some(crc),
                    }
            })
    }

    /// The file into which `dwz` moved what this one has in common with others.
    pub fn supplement(&self) -> Option<Self> {
        let (path, build_id) = self.parse()?.gnu_debugaltlink().ok()??;
        let named = Self::open(&self.path.parent()?.join(OsStr::from_bytes(path)));
        named
            .filter(|file| file.has_build_id(build_id))
            .or_else(|| by_build_id(build_id, &self.path))
    }
}

const SYSTEM_DEBUG_FOLDER: &str = "/usr/lib/debug";

/// Looks in the system's debug folder, and in that of the prefix that `binary` is installed in.
pub(super) fn by_build_id(build_id: &[u8], binary: &Path) -> Option<ElfOnDisk> {
    let (first, rest) = build_id.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    let folders = [
        Some(SYSTEM_DEBUG_FOLDER.into()),
        binary
            .ancestors()
            .nth(2)
            .map(|prefix| prefix.join("lib/debug")),
    ];
    let paths = folders
        .into_iter()
        .flatten()
        .map(|folder: PathBuf| folder.join(format!(".build-id/{first:02x}/{rest}.debug")));
    paths
        .filter_map(|path| ElfOnDisk::open(&path))
        .find(|file| file.has_build_id(build_id))
}

fn checksum(path: &Path) -> Option<u32> {
    let mut file = folder::open_inside(path).ok()?;
    let (mut sum, mut chunk) = (crc32fast::Hasher::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut chunk).ok()? {
            0 => return Some(sum.finalize()),
            length => sum.update(&chunk[..length]),
        }
    }
}
