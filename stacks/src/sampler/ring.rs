//! The buffer into which the kernel writes one thread's samples.

use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering};

use framehop::FrameAddress;
use perf_event_open_sys::bindings as perf;

use crate::memory::Copied;
use crate::unwind::{Register, Registers};

pub enum Entry<'a> {
    Sample(Sample<'a>),
    Lost(u64),
    /// The thread mapped code at these addresses.
    Mapped(Range<u64>),
    /// What follows is of another program.
    Execed,
}

pub struct Sample<'a> {
    pub time_ns: u64,
    /// Then the registers and the stack are those with which the thread entered it.
    pub in_kernel: bool,
    pub registers: Registers,
    pub stack: Copied<'a>,
}

/// The mapping keeps the event alive, so the descriptor may be closed. A forked child does not get it.
pub struct Ring {
    control: *mut perf::perf_event_mmap_page,
    data_bytes: usize,
}

pub fn page_bytes() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl Ring {
    /// `data_bytes` is a power of two, and is raised to a page.
    pub fn map(event: &OwnedFd, data_bytes: usize) -> io::Result<Self> {
        let data_bytes = data_bytes.max(page_bytes());
        let (bytes, access) = (
            page_bytes() + data_bytes,
            libc::PROT_READ | libc::PROT_WRITE,
        );
        // SAFETY: a new mapping touches nothing that exists.
        match unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                bytes,
                access,
                libc::MAP_SHARED,
                event.as_raw_fd(),
                0,
            )
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            control => Ok(Self {
                control: control.cast(),
                data_bytes,
            }),
        }
    }

    pub fn mapped_bytes(&self) -> usize {
        page_bytes() + self.data_bytes
    }

    /// How far the kernel has written, and how far we have read.
    fn positions(&self) -> (&AtomicU64, &AtomicU64) {
        // SAFETY: both are aligned words of the mapping, which the kernel treats as atomics.
        unsafe {
            let control = self.control;
            (
                AtomicU64::from_ptr(&raw mut (*control).data_head),
                AtomicU64::from_ptr(&raw mut (*control).data_tail),
            )
        }
    }

    pub fn is_empty(&self) -> bool {
        let (head, tail) = self.positions();
        head.load(Ordering::Acquire) == tail.load(Ordering::Relaxed)
    }

    /// Shows each waiting entry, and whether it is the last. `scratch` is for one that wraps around.
    pub fn drain(&mut self, scratch: &mut Vec<u8>, mut show: impl FnMut(Entry, bool)) {
        let (head, tail) = self.positions();
        let (end, mut next) = (head.load(Ordering::Acquire), tail.load(Ordering::Relaxed));
        let data = self.control.cast::<u8>().wrapping_add(page_bytes());
        // SAFETY: the kernel leaves alone what lies between the tail and the head, and only that is asked for.
        let part = |start: usize, bytes: usize| unsafe {
            std::slice::from_raw_parts(data.add(start), bytes)
        };
        while next < end {
            let start = next as usize % self.data_bytes;
            let header = part(start, 8);
            let bytes = usize::from(u16::from_ne_bytes([header[6], header[7]]));
            if bytes < 8 || bytes as u64 > end - next {
                break;
            }
            let mut record = part(start, bytes.min(self.data_bytes - start));
            if record.len() < bytes {
                scratch.clear();
                scratch.extend_from_slice(record);
                scratch.extend_from_slice(part(0, bytes - record.len()));
                record = scratch;
            }
            next += bytes as u64;
            if let Some(entry) = parse(record) {
                show(entry, next == end);
            }
            tail.store(next, Ordering::Release);
        }
        tail.store(end, Ordering::Release);
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: it is our mapping, and nothing borrows from it.
        unsafe { libc::munmap(self.control.cast(), self.mapped_bytes()) };
    }
}

fn parse(mut record: &[u8]) -> Option<Entry<'_>> {
    let kind = u32::from_ne_bytes(*record.first_chunk()?);
    let misc = (take_word(&mut record)? >> 32) as u16;
    match kind {
        perf::PERF_RECORD_SAMPLE => {
            let mode = u32::from(misc) & perf::PERF_RECORD_MISC_CPUMODE_MASK;
            let in_kernel = mode == perf::PERF_RECORD_MISC_KERNEL;
            Some(parse_sample(record, in_kernel).map_or(Entry::Lost(1), Entry::Sample))
        }
        perf::PERF_RECORD_LOST => take_word(&mut record.get(8..)?).map(Entry::Lost),
        perf::PERF_RECORD_MMAP => {
            let mut rest = record.get(8..)?;
            let (start, bytes) = (take_word(&mut rest)?, take_word(&mut rest)?);
            Some(Entry::Mapped(start..start.saturating_add(bytes)))
        }
        perf::PERF_RECORD_COMM if u32::from(misc) & perf::PERF_RECORD_MISC_COMM_EXEC != 0 => {
            Some(Entry::Execed)
        }
        _ => None,
    }
}

fn parse_sample(mut rest: &[u8], in_kernel: bool) -> Option<Sample<'_>> {
    let time_ns = take_word(&mut rest)?;
    take_word(&mut rest).filter(|&abi| abi == u64::from(perf::PERF_SAMPLE_REGS_ABI_64))?;
    let fp = Register::Value(take_word(&mut rest)?);
    let lr = if cfg!(target_arch = "aarch64") {
        Register::Value(take_word(&mut rest)?)
    } else {
        Register::Unknown
    };
    let sp = take_word(&mut rest)?;
    let pc = FrameAddress::from_instruction_pointer(take_word(&mut rest)?);
    let room_bytes = take_word(&mut rest)?;
    let (room, mut rest) = rest.split_at_checked(room_bytes as usize)?;
    let bytes = room.get(..take_word(&mut rest).unwrap_or(0) as usize)?;
    Some(Sample {
        time_ns,
        in_kernel,
        registers: Registers { pc, sp, fp, lr },
        stack: Copied { start: sp, bytes },
    })
}

fn take_word(bytes: &mut &[u8]) -> Option<u64> {
    let (word, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u64::from_ne_bytes(*word))
}
