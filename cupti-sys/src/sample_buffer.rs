//! The memory into which CUPTI writes PC samples, and a safe view of it.

use std::ffi::CStr;
use std::ptr::{self, NonNull};

use crate::Version;
use crate::raw::{PcData, PcSamplingData, PcStall};

/// Has no `Drop`: CUPTI may write here until the sampler is disabled, so only [`Self::free`] frees.
#[derive(Debug)]
pub(crate) struct SampleBuffer {
    header: NonNull<PcSamplingData>,
    records: NonNull<[u64]>,
    stalls: NonNull<[PcStall]>,
    capacity: usize,
    record_bytes: usize,
    reason_count: usize,
}

// SAFETY: the buffer owns its memory, which belongs to no thread.
unsafe impl Send for SampleBuffer {}

impl SampleBuffer {
    pub(crate) fn new(version: Version, capacity: usize, reason_count: usize) -> Self {
        let record_bytes = version.pc_data_bytes();
        // Zeroed by the allocator, so that of these megabytes only the pages in use are touched.
        // SAFETY: a stall is two integers.
        let stalls =
            unsafe { Box::<[PcStall]>::new_zeroed_slice(capacity * reason_count).assume_init() };
        let mut buffer = Self {
            header: Box::leak(Box::<PcSamplingData>::default()).into(),
            records: vec![0; capacity * record_bytes / size_of::<u64>()]
                .leak()
                .into(),
            stalls: Box::leak(stalls).into(),
            capacity,
            record_bytes,
            reason_count,
        };
        let header = PcSamplingData {
            size: size_of::<PcSamplingData>(),
            capacity,
            pcs: buffer.record(0),
            ..Default::default()
        };
        // SAFETY: the header was allocated above, and nobody else has it yet.
        unsafe { buffer.header.write(header) };
        buffer.prepare_records(capacity);
        buffer
    }

    pub(crate) fn as_ptr(&self) -> *mut PcSamplingData {
        self.header.as_ptr()
    }

    fn record(&self, index: usize) -> *mut PcData {
        self.records
            .as_ptr()
            .cast::<PcData>()
            .wrapping_byte_add(index * self.record_bytes)
    }

    fn stalls_of(&self, index: usize) -> *mut PcStall {
        self.stalls
            .as_ptr()
            .cast::<PcStall>()
            .wrapping_add(index * self.reason_count)
    }

    /// CUPTI overwrites `stall_count` with the number used, and may take it for the room there is.
    fn prepare_records(&mut self, count: usize) {
        for index in 0..count.min(self.capacity) {
            let record = PcData {
                size: self.record_bytes,
                stall_count: self.reason_count,
                stalls: self.stalls_of(index),
                ..Default::default()
            };
            // SAFETY: the index is in range, and a record has at most the size of a `PcData`.
            unsafe {
                self.record(index)
                    .cast::<u8>()
                    .copy_from(ptr::from_ref(&record).cast(), self.record_bytes)
            };
        }
    }

    /// Makes ready for the next `cuptiPCSamplingGetData`.
    pub(crate) fn reset(&mut self) {
        self.prepare_records(self.batch().pc_count);
        self.clear_totals();
        // SAFETY: the header is live, and CUPTI writes this one only during a call of ours.
        unsafe {
            (*self.as_ptr()).remaining_pcs = 0;
            (*self.as_ptr()).hardware_buffer_full = 0;
        }
    }

    /// CUPTI leaves the totals alone when it has nothing to add, and they would count twice.
    pub(crate) fn clear_totals(&mut self) {
        let header = self.as_ptr();
        // SAFETY: the header is live.
        unsafe {
            (*header).pc_count = 0;
            (*header).total_samples = 0;
            (*header).dropped_samples = 0;
            (*header).non_user_samples = 0;
        }
    }

    pub(crate) fn batch(&self) -> Batch<'_> {
        // SAFETY: the header is live.
        let header = unsafe { self.header.read() };
        Batch {
            total_samples: header.total_samples,
            dropped_samples: header.dropped_samples,
            non_user_samples: header.non_user_samples,
            remaining_pcs: header.remaining_pcs,
            hardware_buffer_full: header.hardware_buffer_full != 0,
            pc_count: header.pc_count.min(self.capacity),
            buffer: self,
        }
    }

    /// # Safety
    /// CUPTI no longer knows this buffer.
    pub(crate) unsafe fn free(self) {
        // SAFETY: all three were leaked in `new` with no spare capacity, and `self` is consumed.
        unsafe {
            drop(Box::from_raw(self.header.as_ptr()));
            drop(Box::from_raw(self.records.as_ptr()));
            drop(Box::from_raw(self.stalls.as_ptr()));
        }
    }
}

/// The samples of one read.
#[derive(Debug, Clone, Copy)]
pub struct Batch<'a> {
    /// Includes the dropped and non-user samples.
    pub total_samples: u64,
    pub dropped_samples: u64,
    /// Samples in the driver's own kernels. They have no PC.
    pub non_user_samples: u64,
    /// PCs that did not fit. The next read brings them; after disabling, they are lost.
    pub remaining_pcs: usize,
    pub hardware_buffer_full: bool,
    pub pc_count: usize,
    buffer: &'a SampleBuffer,
}

/// The samples at one instruction. One instruction can appear twice in a batch.
#[derive(Debug, Clone, Copy)]
pub struct Pc<'a> {
    pub cubin_crc: u64,
    /// The mangled name; empty if CUPTI gave none.
    pub function: &'a CStr,
    pub function_index: u32,
    /// Bytes from the start of the function.
    pub offset: u64,
    /// Zero in continuous mode, and before CUPTI 12.4.
    pub correlation: u32,
    pub stalls: &'a [PcStall],
}

impl<'a> Batch<'a> {
    pub(crate) fn is_empty(&self) -> bool {
        self.pc_count == 0
            && self.total_samples == 0
            && self.dropped_samples == 0
            && !self.hardware_buffer_full
    }

    pub fn pcs(&self) -> impl Iterator<Item = Pc<'a>> + use<'a> {
        let buffer = self.buffer;
        (0..self.pc_count.min(buffer.capacity)).map(move |index| {
            let mut record = PcData::default();
            // SAFETY: the index is in range, and a record has at most the size of a `PcData`.
            unsafe {
                ptr::from_mut(&mut record)
                    .cast::<u8>()
                    .copy_from(buffer.record(index).cast(), buffer.record_bytes)
            };
            let stall_count = record.stall_count.min(buffer.reason_count);
            Pc {
                cubin_crc: record.cubin_crc,
                function: if record.function_name.is_null() {
                    c""
                } else {
                    // SAFETY: CUPTI shares one copy of each name between records, and keeps it.
                    unsafe { CStr::from_ptr(record.function_name) }
                },
                function_index: record.function_index,
                offset: record.pc_offset,
                correlation: record.correlation_id,
                // SAFETY: `stalls` points at room for `reason_count` entries, set when the record was prepared.
                stalls: unsafe { std::slice::from_raw_parts(record.stalls, stall_count) },
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes PCs as a CUPTI whose records are `words` long would: offset 16 * i, and one stall.
    fn fill(buffer: &SampleBuffer, words: usize, count: usize) {
        // SAFETY: the buffer has room for `count` records of that length.
        unsafe {
            let header = &mut *buffer.as_ptr();
            header.pc_count = count;
            for index in 0..count {
                let record = std::slice::from_raw_parts_mut(
                    header.pcs.cast::<usize>().add(index * words),
                    words,
                );
                assert_eq!(
                    (record[0], record[5]),
                    (words * 8, 3),
                    "size and room for stalls"
                );
                (record[2], record[5]) = (16 * index, 1);
                *(record[6] as *mut PcStall) = PcStall {
                    reason: 2,
                    samples: 10 + index as u32,
                };
                record[7..].fill(99);
            }
        }
    }

    #[test]
    fn records_have_the_length_of_their_version_and_are_ready_again_after_a_reset() {
        for (version, words, correlation) in [(Version(21), 7, 0), (Version(22), 8, 99)] {
            let mut buffer = SampleBuffer::new(version, 2, 3);
            for _ in 0..2 {
                fill(&buffer, words, 2);
                let pcs = buffer.batch().pcs().map(|pc| {
                    (
                        pc.offset,
                        pc.correlation,
                        pc.stalls.len(),
                        pc.stalls[0].samples,
                    )
                });
                assert_eq!(
                    pcs.collect::<Vec<_>>(),
                    [(0, correlation, 1, 10), (16, correlation, 1, 11)]
                );
                buffer.reset();
                assert!(buffer.batch().is_empty());
            }
            // SAFETY: no CUPTI has seen the buffer.
            unsafe { buffer.free() };
        }
    }
}
