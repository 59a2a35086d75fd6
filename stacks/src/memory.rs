//! The ways to read the program's memory. Each refuses what it cannot read safely.

use std::ops::Range;

use crate::target::Target;

pub trait Memory {
    /// `address` is a multiple of 8.
    fn aligned_word(&mut self, address: u64) -> Option<u64>;

    #[inline]
    fn word(&mut self, address: u64) -> Option<u64> {
        address
            .is_multiple_of(8)
            .then(|| self.aligned_word(address))?
    }

    /// `address` is a multiple of 4.
    #[inline]
    fn int(&mut self, address: u64) -> Option<u32> {
        Some((self.aligned_word(address & !7)? >> (address % 8 * 8)) as u32)
    }

    #[inline]
    fn byte(&mut self, address: u64) -> Option<u8> {
        Some(self.int(address)? as u8)
    }

    fn bytes(&mut self, address: u64, length: u64) -> Option<Vec<u8>> {
        (address..address.checked_add(length)?)
            .map(|address| self.byte(address))
            .collect()
    }
}

/// Plain loads from a range of addresses.
pub struct Direct(Range<u64>);

impl Direct {
    /// # Safety
    /// Every address in `range` that is asked for must be mapped.
    #[inline]
    pub unsafe fn new(range: Range<u64>) -> Self {
        Self(range)
    }
}

impl Memory for Direct {
    #[inline]
    fn aligned_word(&mut self, address: u64) -> Option<u64> {
        self.0.contains(&address).then(|| {
            // SAFETY: it is aligned, and mapped by the contract of `new`.
            unsafe { (address as *const u64).read_volatile() }
        })
    }
}

/// The top of a stack, as perf copied it.
pub struct Copied<'a> {
    pub start: u64,
    pub bytes: &'a [u8],
}

impl Memory for Copied<'_> {
    fn aligned_word(&mut self, address: u64) -> Option<u64> {
        let rest = self
            .bytes
            .get(address.checked_sub(self.start)? as usize..)?;
        Some(u64::from_ne_bytes(*rest.first_chunk()?))
    }
}

pub const PAGE_BYTES: u64 = 4096;
const KEPT_PAGES: usize = 32;

pub type Page = [u8; PAGE_BYTES as usize];

pub trait PageSource {
    fn read_page(&self, address: u64, into: &mut Page) -> bool;
}

impl PageSource for Target {
    fn read_page(&self, address: u64, into: &mut Page) -> bool {
        self.read_memory(address, into).is_ok()
    }
}

/// For memory that another thread may change or unmap. A page is read once and kept until
/// [`Checked::forget`].
pub struct Checked<S = Target> {
    source: S,
    addresses: Vec<u64>,
    pages: Vec<Page>,
}

impl<S: PageSource> Checked<S> {
    pub fn new(source: S) -> Self {
        Self {
            source,
            addresses: Vec::new(),
            pages: Vec::new(),
        }
    }

    pub fn forget(&mut self) {
        self.addresses.clear();
    }

    #[cold]
    fn load(&mut self, page: u64) -> Option<usize> {
        if self.addresses.len() == KEPT_PAGES {
            self.forget();
        }
        let index = self.addresses.len();
        if index == self.pages.len() {
            self.pages.push([0; _]);
        }
        self.source
            .read_page(page, &mut self.pages[index])
            .then(|| {
                self.addresses.push(page);
                index
            })
    }

    /// From `address` to the end of its page.
    fn rest_of_page(&mut self, address: u64) -> Option<&[u8]> {
        let page = address & !(PAGE_BYTES - 1);
        if page == 0 {
            return None;
        }
        let kept = self.addresses.iter().rposition(|&kept| kept == page);
        let index = kept.or_else(|| self.load(page))?;
        Some(&self.pages[index][(address - page) as usize..])
    }
}

impl<S: PageSource> Memory for Checked<S> {
    fn aligned_word(&mut self, address: u64) -> Option<u64> {
        Some(u64::from_ne_bytes(
            *self.rest_of_page(address)?.first_chunk()?,
        ))
    }

    fn bytes(&mut self, address: u64, length: u64) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        while let left @ 1.. = length as usize - bytes.len() {
            let rest = self.rest_of_page(address.checked_add(bytes.len() as u64)?)?;
            bytes.extend_from_slice(&rest[..rest.len().min(left)]);
        }
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checked_reads_refuse_bad_addresses_and_see_changes_after_forget() {
        let mut value = Box::new(0x0807_0605_0403_0201_u64);
        let address = &raw const *value as u64;
        let mut memory = Checked::new(Target::Own(std::process::id()));
        assert_eq!(memory.int(address + 4), Some(0x0807_0605));
        assert_eq!(memory.bytes(address + 1, 2), Some(vec![2, 3]));
        for bad in [0, 4096, address + 1, u64::MAX - 7] {
            assert_eq!(memory.word(bad), None);
        }
        *std::hint::black_box(&mut *value) = 7;
        memory.forget();
        assert_eq!(memory.word(address), Some(7));
    }
}
