//! Reads what the loaded objects import, from their dynamic sections in memory.

use std::ffi::{CStr, c_int, c_void};
use std::ops::ControlFlow;
use std::ptr::with_exposed_provenance as at;

use libc::{Elf64_Phdr, Elf64_Sym, dl_phdr_info};

const NEEDED: u64 = 1;
const PLT_RELOCATION_BYTES: u64 = 2;
const STRINGS: u64 = 5;
const SYMBOLS: u64 = 6;
const RELOCATIONS: u64 = 7;
const RELOCATION_BYTES: u64 = 8;
const PLT_RELOCATIONS: u64 = 23;
/// That many relocations come first and name no symbol.
const RELATIVE_COUNT: u64 = 0x6fff_fff9;

/// `GLOB_DAT` and `JUMP_SLOT`, which fill a slot of the global offset table with an address.
#[cfg(target_arch = "x86_64")]
const SLOT_TYPES: [u32; 2] = [6, 7];
#[cfg(target_arch = "aarch64")]
const SLOT_TYPES: [u32; 2] = [1025, 1026];

#[repr(C)]
struct Relocation {
    offset: u64,
    info: u64,
    addend: i64,
}

/// An object that the loader keeps mapped for as long as this is borrowed.
#[repr(transparent)]
pub struct Object(dl_phdr_info);

/// The loader's lock is held meanwhile, so `visit` must not call the loader.
pub fn each_object<F: FnMut(&Object) -> ControlFlow<()>>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&Object) -> ControlFlow<()>>(
        info: *mut dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes an object, and `visit` is the closure passed below.
        let (visit, object) = unsafe { (&mut *visit.cast::<F>(), &*info.cast::<Object>()) };
        crate::guard::catch(|| visit(object).is_break()).map_or(1, c_int::from)
    }
    // SAFETY: the closure outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), (&raw mut visit).cast()) };
}

impl Object {
    /// How many objects the process has loaded so far.
    pub fn loads(&self) -> u64 {
        self.0.dlpi_adds
    }

    pub fn path(&self) -> &[u8] {
        // SAFETY: the loader names every object, the program with an empty string.
        unsafe { CStr::from_ptr(self.0.dlpi_name) }.to_bytes()
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = std::ops::Range<usize>> {
        // SAFETY: the loader gives that many headers.
        let headers: &[Elf64_Phdr] =
            unsafe { std::slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        let wanted = headers.iter().filter(move |header| header.p_type == kind);
        wanted.map(|header| {
            let start = self.address(header.p_vaddr);
            start..start + header.p_memsz as usize
        })
    }

    fn address(&self, offset: u64) -> usize {
        self.0.dlpi_addr.wrapping_add(offset) as usize
    }

    pub fn contains(&self, address: usize) -> bool {
        self.segments(libc::PT_LOAD)
            .any(|segment| segment.contains(&address))
    }

    /// The loader write-protects the pages that end inside the RELRO segment.
    pub fn is_protected(&self, address: usize, page_bytes: usize) -> bool {
        self.segments(libc::PT_GNU_RELRO).any(|segment| {
            (segment.start / page_bytes..segment.end / page_bytes).contains(&(address / page_bytes))
        })
    }

    fn values(&self, tag: u64) -> impl Iterator<Item = u64> {
        self.segments(libc::PT_DYNAMIC)
            .flat_map(|segment| segment.step_by(size_of::<[u64; 2]>()))
            // SAFETY: the dynamic segment is mapped, and is a list of tags and values.
            .map(|entry| unsafe { *at::<[u64; 2]>(entry) })
            .take_while(|&[found, _]| found != 0)
            .filter_map(move |[found, value]| (found == tag).then_some(value))
    }

    /// The loader turns these offsets into addresses, unless the dynamic section is read-only.
    fn table(&self, tag: u64) -> Option<usize> {
        let value = self.values(tag).next()?;
        [value as usize, self.address(value)]
            .into_iter()
            .find(|&address| self.contains(address))
    }

    /// The names of the libraries that it was linked with.
    pub fn needed(&self) -> impl Iterator<Item = &CStr> {
        let strings = self.table(STRINGS);
        self.values(NEEDED).filter_map(move |offset| {
            // SAFETY: the loader has read the same string.
            strings.map(|strings| unsafe { CStr::from_ptr(at(strings + offset as usize)) })
        })
    }

    fn relocations(&self, table: u64, bytes: u64) -> &[Relocation] {
        let place = self.table(table).zip(self.values(bytes).next());
        place.map_or(&[], |(start, bytes)| {
            // SAFETY: the table is mapped, and on these architectures its entries have addends.
            unsafe {
                std::slice::from_raw_parts(at(start), bytes as usize / size_of::<Relocation>())
            }
        })
    }

    /// Each symbol that it takes from elsewhere, with the address of the slot that points to it.
    pub fn imports(&self) -> impl Iterator<Item = (&CStr, usize)> {
        let tables = self.table(SYMBOLS).zip(self.table(STRINGS));
        let relative = self.values(RELATIVE_COUNT).next().unwrap_or(0);
        self.relocations(RELOCATIONS, RELOCATION_BYTES)
            .iter()
            .skip(relative as usize)
            .chain(self.relocations(PLT_RELOCATIONS, PLT_RELOCATION_BYTES))
            .filter(|relocation| SLOT_TYPES.contains(&(relocation.info as u32)))
            .filter_map(move |relocation| {
                let (symbols, strings) = tables?;
                // SAFETY: the loader follows the same index and offset.
                unsafe {
                    let symbol = &*at::<Elf64_Sym>(symbols).add((relocation.info >> 32) as usize);
                    (symbol.st_shndx == 0).then(|| {
                        let name = CStr::from_ptr(at(strings + symbol.st_name as usize));
                        (name, self.address(relocation.offset))
                    })
                }
            })
    }
}
