//! The tool's activity buffers. A record takes its place when its work is launched, and a plain
//! flush hands a buffer back only when all of its records are complete.

use crate::ffi::Ptr;
use crate::handles::Handle;

pub type Request = extern "C" fn(*mut Ptr<u8>, *mut usize, *mut usize);
pub type Complete = extern "C" fn(Handle, u32, Ptr<u8>, usize, usize);

pub struct Lent<R> {
    bytes: Ptr<u8>,
    size: usize,
    reserved: usize,
    records: Vec<R>,
}

impl<R> Lent<R> {
    /// `write` gives a record's bytes. `cut` adds the start of one more, as a forced flush may.
    pub fn hand_back(self, complete: Complete, cut: bool, write: impl Fn(&R, &mut Vec<u8>)) {
        let (mut used, mut bytes) = (0, Vec::new());
        for record in &self.records {
            bytes.clear();
            write(record, &mut bytes);
            if self.bytes.at(used).write(&bytes).is_ok() {
                used += bytes.len();
            }
        }
        if cut && used + 8 <= self.size && self.bytes.at(used).write(&[0; 8]).is_ok() {
            used += 8;
        }
        complete(Handle::NULL, 0, self.bytes, self.size, used);
    }
}

/// Oldest first. The last one takes new records.
pub struct Buffers<R>(Vec<Lent<R>>);

impl<R> Default for Buffers<R> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<R> Buffers<R> {
    /// Returns false if the tool lends no room for it.
    pub fn add(&mut self, record: R, bytes: usize, request: Request) -> bool {
        let fits = |lent: &Lent<R>| lent.reserved + bytes <= lent.size;
        if !self.0.last().is_some_and(fits) {
            let (mut start, mut size, mut most_records) = (Ptr::NULL, 0, 0);
            request(&raw mut start, &raw mut size, &raw mut most_records);
            if start.is_null() || !start.address().is_multiple_of(8) {
                return false;
            }
            self.0.push(Lent {
                bytes: start,
                size,
                reserved: 0,
                records: Vec::with_capacity(size / bytes),
            });
        }
        let room = self.0.last_mut().filter(|lent| fits(lent));
        room.map(|lent| {
            lent.reserved += bytes;
            lent.records.push(record);
        })
        .is_some()
    }

    pub fn take(&mut self, is_complete: impl Fn(&R) -> bool) -> Vec<Lent<R>> {
        self.0
            .extract_if(.., |lent| lent.records.iter().rev().all(&is_complete))
            .collect()
    }
}
