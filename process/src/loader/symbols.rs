//! An object's dynamic symbols. Looking one up calls nothing, not even `strlen`: a sanitizer asks
//! for `dlsym` before its own versions of such functions work.

use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;

use libc::Elf64_Sym;

use super::object::Object;

const HASH: usize = 4;
const STRINGS: usize = 5;
const SYMBOLS: usize = 6;
const GNU_HASH: usize = 0x6fff_fef5;
const VERSIONS: usize = 0x6fff_fff0;
/// Marks a version that is kept for old programs, and is not the default.
const HIDDEN_VERSION: u16 = 0x8000;
const FUNCTION: u8 = 2;

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub(super) object: &'a Object,
    pub(super) entry: *const Elf64_Sym,
}

impl<'a> Symbol<'a> {
    fn entry(&self) -> Elf64_Sym {
        // SAFETY: the entry is in the object's table.
        unsafe { *self.entry }
    }

    fn text(&self) -> *const c_char {
        let strings = self.object.table::<c_char>(STRINGS);
        strings.map_or(c"".as_ptr(), |strings| {
            strings.wrapping_add(self.entry().st_name as usize)
        })
    }

    pub fn name(&self) -> &'a CStr {
        // SAFETY: the loader follows the same offset.
        unsafe { CStr::from_ptr(self.text()) }
    }

    fn is_named(&self, name: &CStr) -> bool {
        let text = self.text().cast::<u8>();
        let mut bytes = name.to_bytes_with_nul().iter().enumerate();
        // SAFETY: comparing stops at the first byte that differs, so it never passes the text's end.
        bytes.all(|(index, &byte)| unsafe { *text.add(index) } == byte)
    }

    pub fn address(&self) -> *mut c_void {
        with_exposed_provenance_mut(self.object.address(self.entry().st_value as usize))
    }

    fn is_function(&self) -> bool {
        self.entry().st_shndx != 0 && self.entry().st_info & 0xf == FUNCTION
    }
}

impl Object {
    /// The default version of a function that it defines. Indirect functions are not found.
    pub fn function(&self, name: &CStr) -> Option<Symbol<'_>> {
        let versions = self.table::<u16>(VERSIONS);
        self.candidates(name).find_map(|index| {
            // SAFETY: the table has an entry for each symbol.
            let version = versions.map_or(0, |versions| unsafe { *versions.add(index) });
            let symbol = self.symbol(index)?;
            (version & HIDDEN_VERSION == 0 && symbol.is_function() && symbol.is_named(name))
                .then_some(symbol)
        })
    }

    /// The functions that it defines, in every version.
    pub fn functions(&self) -> impl Iterator<Item = Symbol<'_>> {
        let indices = match GnuHash::of(self) {
            Some(hash) => {
                let last = (0..hash.buckets()).map(|bucket| hash.chain(bucket).end);
                hash.first_symbol()..last.max().unwrap_or(0)
            }
            None => self.by_old_hash(),
        };
        let symbols = indices.filter_map(|index| self.symbol(index));
        symbols.filter(Symbol::is_function)
    }

    pub(super) fn symbol(&self, index: usize) -> Option<Symbol<'_>> {
        Some(Symbol {
            object: self,
            entry: self.table::<Elf64_Sym>(SYMBOLS)?.wrapping_add(index),
        })
    }

    fn candidates(&self, name: &CStr) -> impl Iterator<Item = usize> {
        let bytes = name.to_bytes().iter();
        let (mut next, mut links) = (0..0, None);
        if let Some(table) = GnuHash::of(self) {
            let hash = bytes.fold(5381u32, |hash, &byte| {
                hash.wrapping_mul(33).wrapping_add(byte.into())
            });
            next = table.chain(hash as usize % table.buckets());
        } else if let Some(table) = self.table::<u32>(HASH).map(Words)
            && table.get(0) > 0
        {
            let hash = bytes.fold(0u32, |hash, &byte| {
                let hash = (hash << 4).wrapping_add(byte.into());
                (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
            });
            next = alone(table.get(2 + hash as usize % table.get(0)));
            links = Some(table);
        }
        std::iter::from_fn(move || {
            let index = next.next()?;
            if let Some(table) = links {
                next = alone(table.get(2 + table.get(0) + index));
            }
            Some(index)
        })
    }

    /// The second word of that table is the number of symbols.
    fn by_old_hash(&self) -> Range<usize> {
        0..self.table(HASH).map_or(0, |table| Words(table).get(1))
    }
}

/// The index 0 ends a chain.
fn alone(index: usize) -> Range<usize> {
    index..if index == 0 { 0 } else { index + 1 }
}

/// A hash table, at whose indices only the loader's own arithmetic arrives.
#[derive(Clone, Copy)]
struct Words(*const u32);

impl Words {
    fn get(self, index: usize) -> usize {
        // SAFETY: see the type.
        unsafe { *self.0.add(index) as usize }
    }
}

/// `buckets first_symbol filter_words shift filter:[u64] bucket:[u32] hash:[u32]`. A bucket's symbols
/// are adjacent, and the hash of its last one is odd.
#[derive(Clone, Copy)]
struct GnuHash(Words);

impl GnuHash {
    fn of(object: &Object) -> Option<Self> {
        let table = Self(Words(object.table(GNU_HASH)?));
        (table.buckets() > 0).then_some(table)
    }

    fn buckets(self) -> usize {
        self.0.get(0)
    }

    fn first_symbol(self) -> usize {
        self.0.get(1)
    }

    fn chain(self, bucket: usize) -> Range<usize> {
        let buckets_at = 4 + 2 * self.0.get(2);
        let first = self.0.get(buckets_at + bucket);
        if first == 0 {
            return 0..0;
        }
        let mut last = first;
        while self
            .0
            .get(buckets_at + self.buckets() + last - self.first_symbol())
            & 1
            == 0
        {
            last += 1;
        }
        first..last + 1
    }
}
