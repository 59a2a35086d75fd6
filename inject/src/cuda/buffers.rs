//! The buffers that we lend CUPTI for its activity records.
//!
//! CUPTI hands a buffer back only when all of its records are complete, so on a busy GPU the newest
//! one is always held back, and a kill loses it. Buffers are therefore as small as the pace allows.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_queue::ArrayQueue;
use gpuprof_process::{Aside, Guest};

/// About 9 kernels.
const SMALLEST_BYTES: usize = 2 << 10;
const FIRST_BYTES: usize = 8 << 10;
/// About 4,500 kernels.
const LARGEST_BYTES: usize = 1 << 20;
const SPARE_BUFFERS: usize = 8;

type Word = MaybeUninit<u64>;

pub struct Buffers {
    /// Kept ready, since the launching thread is the one that asks for the next.
    spare: ArrayQueue<Box<[Word]>>,
    /// How large a buffer should be, before rounding.
    wanted_bytes: AtomicUsize,
    /// The records that have come back since the last round.
    returned_bytes: AtomicUsize,
}

impl Default for Buffers {
    fn default() -> Self {
        let buffers = Self {
            spare: ArrayQueue::new(SPARE_BUFFERS),
            wanted_bytes: AtomicUsize::new(FIRST_BYTES),
            returned_bytes: AtomicUsize::new(0),
        };
        buffers.restock();
        buffers
    }
}

impl Buffers {
    fn words(&self) -> usize {
        let bytes = self.wanted_bytes.load(Relaxed).next_power_of_two();
        bytes.clamp(SMALLEST_BYTES, LARGEST_BYTES) / size_of::<Word>()
    }

    /// Returns the buffer and its size in bytes.
    pub fn lend(&self, guest: Guest) -> (*mut u8, usize) {
        let buffer = self.spare.pop().unwrap_or_else(|| {
            // A burst has used up the spares within one round.
            let words = (2 * self.words()).min(LARGEST_BYTES / size_of::<Word>());
            self.wanted_bytes.store(words * size_of::<Word>(), Relaxed);
            guest.aside(|_| Box::new_uninit_slice(words))
        });
        let bytes = size_of_val(&*buffer);
        (Box::into_raw(buffer).cast(), bytes)
    }

    /// # Safety
    /// `buffer` and `size` are what [`lend`](Self::lend) gave, and nothing uses the buffer any more.
    pub unsafe fn take_back(&self, _: Aside, buffer: *mut u8, size: usize, used: usize) {
        self.returned_bytes.fetch_add(used, Relaxed);
        let words = std::ptr::slice_from_raw_parts_mut(buffer.cast(), size / size_of::<Word>());
        // SAFETY: the caller vouches for it.
        let buffer = unsafe { Box::from_raw(words) };
        if buffer.len() == self.words() {
            self.spare.push(buffer).ok();
        }
    }

    /// Once in each of the poller's rounds. The size grows at once to what four rounds would fill,
    /// and shrinks by half in a second, so that bursts do not meet small buffers.
    pub fn adapt(&self) {
        let pace = (4 * self.returned_bytes.swap(0, Relaxed)).min(LARGEST_BYTES);
        let before = self.wanted_bytes.load(Relaxed);
        self.wanted_bytes
            .store(pace.max(before - before / 29), Relaxed);
        self.restock();
    }

    fn restock(&self) {
        let words = self.words();
        for _ in 0..self.spare.len() {
            if let Some(spare) = self.spare.pop().filter(|spare| spare.len() == words) {
                self.spare.push(spare).ok();
            }
        }
        while !self.spare.is_full() && self.spare.push(Box::new_uninit_slice(words)).is_ok() {}
    }
}
