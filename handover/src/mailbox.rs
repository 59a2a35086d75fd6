//! The shared file: a few words, and a ring of bytes with one writer and one reader.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

/// 65,000 ranges, where the launcher comes every few milliseconds.
pub const RING_BYTES: usize = 4 << 20;
const HEADER_BYTES: usize = 8 << 10;
pub const FILE_BYTES: usize = HEADER_BYTES + RING_BYTES;

#[repr(C)]
pub struct Header {
    /// The process that may write.
    pub child: AtomicU32,
    written: AtomicU64,
    read: AtomicU64,
    /// The sender found the ring full for too long, and sends no more ranges.
    pub has_given_up: AtomicU32,
    pub unsent_spans: AtomicU64,
    /// The `start_ns` of the program for which `path` names a finished file.
    pub finished_for: AtomicU64,
    /// Up to the first NUL.
    pub path: [AtomicU8; libc::PATH_MAX as usize],
}

const _: () = assert!(size_of::<Header>() <= HEADER_BYTES);

pub struct Mailbox(*mut u8);

// SAFETY: the header is all atomics, and the ring's bytes are handed over through two of them.
unsafe impl Send for Mailbox {}
// SAFETY: as above.
unsafe impl Sync for Mailbox {}

impl Mailbox {
    /// The descriptor is not needed afterwards.
    pub fn map(file: &File) -> io::Result<Self> {
        if file.metadata()?.len() != FILE_BYTES as u64 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let (anywhere, access) = (std::ptr::null_mut(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: a new mapping touches nothing that exists.
        match unsafe {
            libc::mmap(
                anywhere,
                FILE_BYTES,
                access,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            )
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self(start.cast())),
        }
    }

    #[inline]
    pub fn header(&self) -> &Header {
        // SAFETY: the mapping is aligned and large enough, and any bytes are valid atomics.
        unsafe { &*self.0.cast() }
    }

    /// How many bytes are waiting.
    #[inline]
    pub fn used(&self) -> usize {
        let Header { written, read, .. } = self.header();
        written.load(Acquire).wrapping_sub(read.load(Acquire)) as usize
    }

    /// The two stretches of the ring that hold `bytes` from `position` on.
    #[inline]
    fn stretches(&self, position: u64, bytes: usize) -> [(*mut u8, usize); 2] {
        assert!(bytes <= RING_BYTES);
        let (ring, start) = (
            self.0.wrapping_add(HEADER_BYTES),
            position as usize % RING_BYTES,
        );
        let first = bytes.min(RING_BYTES - start);
        [(ring.wrapping_add(start), first), (ring, bytes - first)]
    }

    /// For the one writer, which has seen that there is room. The reader gets both parts or neither.
    #[inline]
    pub fn write(&self, head: &[u8], body: &[u8]) {
        let position = self.header().written.load(Relaxed);
        let position = self.copy_in(self.copy_in(position, head), body);
        self.header().written.store(position, Release);
    }

    #[inline]
    fn copy_in(&self, position: u64, bytes: &[u8]) -> u64 {
        let [(first, split), (second, rest)] = self.stretches(position, bytes.len());
        // SAFETY: both stretches are within the ring, where the reader does not look yet.
        unsafe {
            first.copy_from_nonoverlapping(bytes.as_ptr(), split);
            second.copy_from_nonoverlapping(bytes.as_ptr().add(split), rest);
        }
        position.wrapping_add(bytes.len() as u64)
    }

    /// For the one reader.
    pub fn take_all(&self) -> Vec<u8> {
        let (position, used) = (self.header().read.load(Relaxed), self.used());
        let mut taken = Vec::new();
        for (start, bytes) in self.stretches(position, used.min(RING_BYTES)) {
            // SAFETY: the stretch is within the ring, and the writer leaves it alone until it is read.
            taken.extend_from_slice(unsafe { std::slice::from_raw_parts(start, bytes) });
        }
        self.header()
            .read
            .store(position.wrapping_add(used as u64), Release);
        taken
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        // SAFETY: it is our mapping, and nothing borrows from it.
        unsafe { libc::munmap(self.0.cast(), FILE_BYTES) };
    }
}
