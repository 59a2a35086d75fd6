//! The libraries in this process, as the dynamic loader sees them.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::slice;

use libc::{Elf64_Phdr, PF_W, PROT_READ, PROT_WRITE, PT_DYNAMIC, PT_GNU_RELRO};

/// Takes a library's path, load address and program headers.
type Visitor<'a> = &'a mut dyn FnMut(&Path, u64, &[Elf64_Phdr]);

fn for_each_library(mut visit: Visitor<'_>) {
    unsafe extern "C" fn forward(
        info: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, and our own visitor.
        let (info, visit) = unsafe { (&*info, &mut *visit.cast::<Visitor<'_>>()) };
        if !info.dlpi_name.is_null() && !info.dlpi_phdr.is_null() {
            // SAFETY: the name and headers stay mapped while the loader holds its lock.
            let (name, headers) = unsafe {
                (
                    CStr::from_ptr(info.dlpi_name),
                    slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                )
            };
            visit(
                Path::new(OsStr::from_bytes(name.to_bytes())),
                info.dlpi_addr,
                headers,
            );
        }
        0
    }
    // SAFETY: the visitor outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(forward), (&raw mut visit).cast()) };
}

pub(super) fn paths() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for_each_library(&mut |path, _, _| paths.push(path.to_owned()));
    paths
}

/// Stops the loader from offering the library that we loaded from `path` to the program.
///
/// The loader satisfies a need for `libcupti.so.13` with any loaded library of that soname,
/// `RTLD_LOCAL` or not. A program that loads its own, newer copy late would get ours, and fail on
/// a missing symbol. So the soname's offset is moved on by one, in memory, to read `ibcupti.so.13`.
/// The program's search then runs as it would without us; if it ends at the same file, the loader
/// still shares the one copy.
pub(super) fn hide_soname(path: &Path) {
    const DT_SONAME: u64 = 14;
    for_each_library(&mut |name, base, headers| {
        let header = |kind| headers.iter().find(|header| header.p_type == kind);
        let Some(dynamic) =
            header(PT_DYNAMIC).filter(|dynamic| name == path && dynamic.p_flags & PF_W != 0)
        else {
            return;
        };
        let entries = base.wrapping_add(dynamic.p_vaddr) as *mut [u64; 2];
        let count = dynamic.p_memsz as usize / size_of::<[u64; 2]>();
        // SAFETY: the dynamic section is mapped, and is an array of tags and values.
        let Some(index) = unsafe { slice::from_raw_parts(entries, count) }
            .iter()
            .position(|[tag, _]| *tag == DT_SONAME)
        else {
            return;
        };
        let offset = entries.wrapping_add(index).cast::<u64>().wrapping_add(1);
        // SAFETY: sysconf has no preconditions.
        let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let page_of = |address: u64| address / page_bytes * page_bytes;
        let page = page_of(offset as u64);
        // The loader has made whole pages of this range read-only, rounding both ends down.
        let is_read_only = header(PT_GNU_RELRO).is_some_and(|relro| {
            let start = base.wrapping_add(relro.p_vaddr);
            (page_of(start)..page_of(start + relro.p_memsz)).contains(&page)
        });
        // SAFETY: the page belongs to the library, and stays readable throughout.
        let protect = |access| unsafe { libc::mprotect(page as *mut c_void, page_bytes as usize, access) } == 0;
        if !is_read_only || protect(PROT_READ | PROT_WRITE) {
            // SAFETY: the word is writable now, and both values point into the same C string.
            unsafe { offset.write_volatile(offset.read() + 1) };
            if is_read_only {
                protect(PROT_READ);
            }
        }
    });
}
