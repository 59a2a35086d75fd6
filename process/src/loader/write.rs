//! Changes a word in one of an object's tables.

use std::ffi::c_int;
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Release};

use libc::{Elf64_Ehdr, Elf64_Phdr};

use super::list::List;
use super::object::Object;

/// An object's program headers.
pub(super) struct Segments<'a> {
    object: &'a Object,
    headers: &'a [Elf64_Phdr],
}

impl<'a> Segments<'a> {
    /// `dladdr` takes the lock that is held already.
    pub fn of(object: &'a Object, _: List<'a>) -> Option<Self> {
        // SAFETY: all zeros is a valid `Dl_info`, and the base is that of a mapped page. The headers
        // are used only if they lie in that page.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(object.dynamic.cast(), &mut info);
            let file = info.dli_fbase.cast::<Elf64_Ehdr>().as_ref()?;
            let (offset, count) = (file.e_phoff as usize, usize::from(file.e_phnum));
            let end = offset.checked_add(count * size_of::<Elf64_Phdr>())?;
            (file.e_ident.starts_with(b"\x7fELF") && end <= page_bytes()).then(|| Self {
                object,
                headers: std::slice::from_raw_parts(info.dli_fbase.byte_add(offset).cast(), count),
            })
        }
    }

    fn of_kind(&self, kind: u32) -> impl Iterator<Item = (Range<usize>, u32)> {
        let wanted = self.headers.iter().filter(move |it| it.p_type == kind);
        wanted.map(|header| {
            let start = self.object.address(header.p_vaddr as usize);
            (start..start + header.p_memsz as usize, header.p_flags)
        })
    }

    /// From the start of its first segment to the end of its last.
    pub fn span(&self) -> Range<usize> {
        let segments = self.of_kind(libc::PT_LOAD).map(|(segment, _)| segment);
        let span = segments.reduce(|first, later| first.start..later.end);
        span.unwrap_or_default()
    }

    /// What the loader allows at this address.
    fn access_at(&self, address: usize) -> Option<c_int> {
        let mut loaded = self.of_kind(libc::PT_LOAD);
        let (_, flags) = loaded.find(|(segment, _)| segment.contains(&address))?;
        // It write-protects the pages that end inside the RELRO segment.
        let page = |address| address / page_bytes();
        let is_sealed = (self.of_kind(libc::PT_GNU_RELRO))
            .any(|(relro, _)| (page(relro.start)..page(relro.end)).contains(&page(address)));
        let allow = |is_allowed, access| if is_allowed { access } else { 0 };
        Some(
            libc::PROT_READ
                | allow(flags & libc::PF_W != 0 && !is_sealed, libc::PROT_WRITE)
                | allow(flags & libc::PF_X != 0, libc::PROT_EXEC),
        )
    }

    /// Does nothing if the system refuses. The page loses no access meanwhile, since another thread
    /// may be running in it.
    ///
    /// # Safety
    /// `address` is that of an aligned word, and its readers can use the new value.
    pub unsafe fn write(&self, address: usize, value: usize) -> Option<()> {
        let access = self.access_at(address)?;
        let page = address / page_bytes() * page_bytes();
        let protect = |wanted: c_int| {
            // SAFETY: the page is the object's. A wrapper of `mprotect` might call `dlsym`.
            access & libc::PROT_WRITE != 0
                || unsafe { libc::syscall(libc::SYS_mprotect, page, page_bytes(), wanted) } == 0
        };
        protect(access | libc::PROT_WRITE).then(|| {
            // SAFETY: the word is writable now, and the caller vouches for the rest.
            unsafe { AtomicUsize::from_ptr(with_exposed_provenance_mut(address)) }
                .store(value, Release);
            protect(access);
        })
    }
}

fn page_bytes() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
