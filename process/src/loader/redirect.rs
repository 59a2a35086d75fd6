//! Puts wrappers in the place of a library's functions, without exporting their names.
//!
//! The function's entry in its own library's symbol table is changed. From then on the loader
//! itself hands out the wrapper, to whoever would have had the function and to nobody else, however
//! they ask. What it had bound before is mended in the import tables.

use std::ffi::CStr;
use std::mem::offset_of;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::list::List;
use super::object::Object;
use super::pool::Pool;
use super::write::Segments;

const MOST_WITNESSES: usize = 32;
/// Of one library.
const MOST_FUNCTIONS: usize = 64;

/// What was done when the list was last gone through. Only a thread that holds the list uses it.
pub struct Redirects {
    seen_count: AtomicUsize,
    seen_hash: AtomicUsize,
    /// One word that we changed in each object, by address and value. It tells when an object has
    /// been unloaded, and loaded afresh in the same place.
    witnesses: [[AtomicUsize; 2]; MOST_WITNESSES],
    witness_count: AtomicUsize,
}

/// One pass over the list.
pub struct Review<'a> {
    redirects: &'a Redirects,
    list: List<'a>,
    seen_count: usize,
}

impl Default for Redirects {
    fn default() -> Self {
        Self::new()
    }
}

impl Redirects {
    pub const fn new() -> Self {
        Self {
            seen_count: AtomicUsize::new(0),
            seen_hash: AtomicUsize::new(0),
            witnesses: [const { [AtomicUsize::new(0), AtomicUsize::new(0)] }; _],
            witness_count: AtomicUsize::new(0),
        }
    }

    /// Begins a pass, unless the list is as it was at the last.
    pub fn review<'a>(&'a self, list: List<'a>) -> Option<Review<'a>> {
        let mut seen_count = self.seen_count.load(Relaxed);
        let (mut count, mut hash, mut hash_of_seen) = (0, 0usize, 0);
        for object in list.objects() {
            count += 1;
            hash = (hash ^ object.dynamic.addr() ^ object.bias.rotate_left(32))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(29);
            if count == seen_count {
                hash_of_seen = hash;
            }
        }
        let witnesses = &self.witnesses[..self.witness_count.load(Relaxed)];
        let is_intact = |[address, value]: &[AtomicUsize; 2]| {
            // SAFETY: the same objects are in the same places.
            value.load(Relaxed) == unsafe { read(address.load(Relaxed)) }
        };
        if hash_of_seen != self.seen_hash.load(Relaxed) || !witnesses.iter().all(is_intact) {
            seen_count = 0;
            self.witness_count.store(0, Relaxed);
        }
        self.seen_count.store(count, Relaxed);
        self.seen_hash.store(hash, Relaxed);
        (seen_count < count).then_some(Review {
            redirects: self,
            list,
            seen_count,
        })
    }
}

impl<'a> Review<'a> {
    /// The objects loaded since the last pass, or all of them if any has been unloaded.
    pub fn new_objects(&self) -> impl Iterator<Item = &'a Object> {
        self.list.objects().skip(self.seen_count)
    }

    /// Redirects every use of those of a library's functions for which `pool_of` has a pool.
    ///
    /// # Safety
    /// Each has the prototype of its pool's wrappers.
    pub unsafe fn definitions(
        &self,
        library: &'a Object,
        pool_of: impl Fn(&CStr) -> Option<&'a Pool>,
    ) -> Option<()> {
        let segments = Segments::of(library, self.list)?;
        let (mut changes, mut count, mut last_entry) = ([(0, 0); MOST_FUNCTIONS], 0, None);
        let chosen = (library.functions()).filter_map(|it| Some((it, pool_of(it.name())?)));
        for (function, pool) in chosen.take(MOST_FUNCTIONS) {
            let real = function.address();
            let entry = function.entry.addr() + offset_of!(libc::Elf64_Sym, st_value);
            if !pool.has_wrapper(real) {
                let Some(wrapper) = pool.wrap(function) else {
                    continue;
                };
                let wrapper = wrapper.expose_provenance();
                // SAFETY: the entry holds an address less the bias.
                unsafe { segments.write(entry, wrapper.wrapping_sub(library.bias)) };
                changes[count] = (real.addr(), wrapper);
                count += 1;
            }
            last_entry = Some(entry);
        }
        self.witness(last_entry?);
        (count > 0).then(|| self.rebind(&segments, &changes[..count]))
    }

    /// Takes pairs of a function of the library's and its wrapper.
    fn rebind(&self, library: &Segments, changes: &[(usize, usize)]) {
        let span = library.span();
        for user in self.list.objects() {
            for (slot, _) in user.slots() {
                // SAFETY: a slot is a mapped word, and one that is bound holds a function's address.
                unsafe {
                    let held = read(slot);
                    if span.contains(&held)
                        && let Some(&(_, wrapper)) = changes.iter().find(|it| it.0 == held)
                        && let Some(segments) = Segments::of(user, self.list)
                    {
                        segments.write(slot, wrapper);
                    }
                }
            }
        }
    }

    /// Redirects one object's use of a function of the C library's.
    ///
    /// # Safety
    /// It has the prototype of the pool's wrappers.
    pub unsafe fn import(&self, user: &'a Object, name: &CStr, pool: &Pool) -> Option<()> {
        let is_named = |index| user.symbol(index).is_some_and(|it| it.name() == name);
        let real = self.list.objects().find_map(|it| it.function(name))?;
        for (slot, _) in user.slots().filter(|&(_, index)| is_named(index)) {
            // SAFETY: a slot is a mapped word, which the loader binds to that function.
            unsafe {
                let held = read(slot);
                if !pool.has_wrapper(with_exposed_provenance_mut(held)) {
                    let segments = Segments::of(user, self.list)?;
                    // Until it is bound, a slot points back into its own object.
                    if held == real.address().addr() || segments.span().contains(&held) {
                        segments.write(slot, pool.wrap(real)?.expose_provenance());
                    }
                }
            }
            self.witness(slot);
        }
        Some(())
    }

    fn witness(&self, word: usize) {
        let count = &self.redirects.witness_count;
        if let Some([address, value]) = self.redirects.witnesses.get(count.load(Relaxed)) {
            address.store(word, Relaxed);
            // SAFETY: the word is in a listed object.
            value.store(unsafe { read(word) }, Relaxed);
            count.fetch_add(1, Relaxed);
        }
    }
}

/// Another thread may be binding the same slot.
unsafe fn read(address: usize) -> usize {
    // SAFETY: the caller vouches for the word.
    unsafe { with_exposed_provenance::<usize>(address).read_volatile() }
}
