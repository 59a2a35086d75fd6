//! Decoded samples that wait for the tool, and how they are written to its buffer.

use crate::ffi::{INVALID_VALUE, Name, Outcome, Ptr};
use crate::settings::SETTINGS;
use std::collections::VecDeque;
use std::ffi::c_char;

/// CUPTI 12.4, which added `correlation` to the PC record.
const VERSION_WITH_CORRELATION: u32 = 22;

#[derive(Clone)]
pub struct Pc {
    pub crc: u64,
    pub function: Name,
    pub index: u32,
    pub offset: u64,
    pub correlation: u32,
    /// Reason and samples.
    pub stalls: Vec<[u32; 2]>,
}

#[derive(Clone, Default)]
pub struct Pool {
    pub total: u64,
    pub dropped: u64,
    pub non_user: u64,
    pub pcs: VecDeque<Pc>,
}

/// `CUpti_PCSamplingData`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SampleBuffer {
    size: usize,
    pub capacity: usize,
    total: u64,
    dropped: u64,
    filled: usize,
    remaining: usize,
    range: u64,
    pcs: Ptr<u8>,
    non_user: u64,
    hardware_buffer_full: u8,
}

/// `CUpti_PCSamplingPCData`, up to `correlationId`.
#[repr(C)]
#[derive(Clone, Copy)]
struct PcData {
    size: usize,
    crc: u64,
    offset: u64,
    index: u32,
    function: *const c_char,
    stall_count: usize,
    stalls: Ptr<[u32; 2]>,
}

fn pc_stride() -> usize {
    size_of::<PcData>()
        + if SETTINGS.cupti_version >= VERSION_WITH_CORRELATION {
            8
        } else {
            0
        }
}

pub fn check_buffer(buffer: Ptr<SampleBuffer>) -> Outcome<SampleBuffer> {
    let buffer = crate::ffi::sized(buffer)?;
    let first = buffer.pcs.cast::<PcData>().get()?;
    if buffer.capacity == 0 || first.size != pc_stride() || first.stalls.is_null() {
        Err(INVALID_VALUE)
    } else {
        Ok(buffer)
    }
}

impl Pool {
    pub const EMPTY: Self = Self {
        total: 0,
        dropped: 0,
        non_user: 0,
        pcs: VecDeque::new(),
    };

    pub fn absorb(&mut self, other: Self) {
        self.total += other.total;
        self.dropped += other.dropped;
        self.non_user += other.non_user;
        self.pcs.extend(other.pcs);
    }

    /// Hands over the totals and as many PCs as fit, with the wanted reasons alone.
    pub fn deliver(
        &mut self,
        target: Ptr<SampleBuffer>,
        wanted: Option<&[u32]>,
        overflowed: bool,
    ) -> Outcome {
        let buffer = check_buffer(target)?;
        let filled = buffer.capacity.min(self.pcs.len());
        for (position, pc) in self.pcs.drain(..filled).enumerate() {
            let place = buffer.pcs.at(position * pc_stride()).cast::<PcData>();
            let lent = place.get()?;
            let mut stall_count = 0;
            for &stall in pc
                .stalls
                .iter()
                .filter(|stall| wanted.is_none_or(|wanted| wanted.contains(&stall[0])))
            {
                lent.stalls.at(stall_count).set(stall)?;
                stall_count += 1;
            }
            place.set(PcData {
                crc: pc.crc,
                offset: pc.offset,
                index: pc.index,
                function: pc.function.as_ptr(),
                stall_count,
                ..lent
            })?;
            if pc_stride() > size_of::<PcData>() {
                place.at(1).cast().set(pc.correlation)?;
            }
        }
        let [total, dropped, non_user] =
            [&mut self.total, &mut self.dropped, &mut self.non_user].map(std::mem::take);
        let (remaining, hardware_buffer_full) = (self.pcs.len(), overflowed.into());
        target.set(SampleBuffer {
            total,
            dropped,
            non_user,
            filled,
            remaining,
            range: 1,
            hardware_buffer_full,
            ..buffer
        })
    }
}
