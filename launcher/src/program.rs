//! What an executable's file says about our chances of getting into it.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use gpuprof_record::Notice;
use object::elf::{FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};

const SEARCHED_BYTES: u64 = 16 << 20;

/// Why `LD_PRELOAD` will not work on this executable, if it will not.
pub fn obstacle(path: &Path) -> Option<Notice> {
    let program = path.display().to_string();
    if changes_privilege(path) {
        return Some(Notice::SetuidProgram { program });
    }
    (is_static(path) == Some(true)).then_some(Notice::StaticProgram { program })
}

fn changes_privilege(path: &Path) -> bool {
    use rustix::process::{getgid, getuid};
    let has_capabilities = rustix::fs::getxattr(path, "security.capability", &mut [0; 64]).is_ok();
    path.metadata().is_ok_and(|file| {
        (file.mode() & libc::S_ISUID != 0 && file.uid() != getuid().as_raw())
            || (file.mode() & libc::S_ISGID != 0 && file.gid() != getgid().as_raw())
            || (has_capabilities && !getuid().is_root())
    })
}

/// `None` for what is not a 64-bit ELF file, such as a script.
fn is_static(path: &Path) -> Option<bool> {
    let data = &ReadCache::new(File::open(path).ok()?);
    let header = FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    Some(
        segments
            .iter()
            .all(|segment| segment.p_type(endian) != PT_INTERP),
    )
}

/// A guess, from whether it is an interpreter or names one of CUDA's libraries.
pub fn may_use_cuda(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let interpreters = ["python", "julia", "java"];
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(SEARCHED_BYTES).read_to_end(&mut bytes))
        .ok();
    interpreters.iter().any(|stem| name.starts_with(stem))
        || bytes.windows(7).any(|part| part == b"libcuda")
}
