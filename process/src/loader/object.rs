//! A loaded executable or library, read from its dynamic section in memory.

use std::ffi::{CStr, c_char};
use std::ptr::with_exposed_provenance as at;

const PLT_RELOCATION_BYTES: usize = 2;
const RELOCATIONS: usize = 7;
const RELOCATION_BYTES: usize = 8;
const PLT_RELOCATIONS: usize = 23;
/// That many relocations come first and name no symbol.
const RELATIVE_COUNT: usize = 0x6fff_fff9;

/// `GLOB_DAT` and `JUMP_SLOT`, which fill a slot of the global offset table with an address.
#[cfg(target_arch = "x86_64")]
const SLOT_TYPES: [u32; 2] = [6, 7];
#[cfg(target_arch = "aarch64")]
const SLOT_TYPES: [u32; 2] = [1025, 1026];

#[repr(C)]
struct Relocation {
    offset: usize,
    kind: u32,
    symbol: u32,
    addend: isize,
}

/// The public start of `struct link_map`. The object stays mapped while this is borrowed.
#[repr(C)]
pub struct Object {
    /// What is added to an address in the file to give the one in memory.
    pub(super) bias: usize,
    path: *const c_char,
    pub(super) dynamic: *const [usize; 2],
    pub(super) next: *const Object,
}

impl Object {
    /// Empty for the program itself.
    pub fn path(&self) -> &CStr {
        // SAFETY: the loader names every object.
        unsafe { CStr::from_ptr(self.path) }
    }

    pub fn path_contains(&self, part: &CStr) -> bool {
        // SAFETY: both are C strings.
        !unsafe { libc::strstr(self.path, part.as_ptr()) }.is_null()
    }

    pub(super) fn address(&self, offset: usize) -> usize {
        self.bias.wrapping_add(offset)
    }

    pub(super) fn value(&self, tag: usize) -> Option<usize> {
        let mut entry = self.dynamic;
        // SAFETY: the section is a list of tags and values that ends in the tag 0.
        while let Some(&[found, value]) = unsafe { entry.as_ref() }
            && found != 0
        {
            if found == tag {
                return Some(value);
            }
            entry = entry.wrapping_add(1);
        }
        None
    }

    /// The loader turns these offsets into addresses, unless the dynamic section is read-only. The
    /// right reading is the one that lies near that section.
    pub(super) fn table<T>(&self, tag: usize) -> Option<*const T> {
        let value = self.value(tag)?;
        let distance = |address: usize| address.abs_diff(self.dynamic.addr());
        let is_address = distance(value) <= distance(self.address(value));
        Some(at(if is_address {
            value
        } else {
            self.address(value)
        }))
    }

    fn relocations(&self, table: usize, bytes: usize) -> &[Relocation] {
        let place = self.table(table).zip(self.value(bytes));
        place.map_or(&[], |(start, bytes)| {
            // SAFETY: the table is mapped, and on these architectures its entries have addends.
            unsafe { std::slice::from_raw_parts(start, bytes / size_of::<Relocation>()) }
        })
    }

    /// The slots through which it calls functions: each one's address, and its symbol's index.
    pub(super) fn slots(&self) -> impl Iterator<Item = (usize, usize)> {
        self.relocations(RELOCATIONS, RELOCATION_BYTES)
            .iter()
            .skip(self.value(RELATIVE_COUNT).unwrap_or(0))
            .chain(self.relocations(PLT_RELOCATIONS, PLT_RELOCATION_BYTES))
            .filter(|relocation| SLOT_TYPES.contains(&relocation.kind))
            .map(|relocation| (self.address(relocation.offset), relocation.symbol as usize))
    }
}
