//! Lists of timed items, stored as differences so that an item takes a few bytes.

use bincode::de::Decoder;
use bincode::de::read::Reader;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};

use crate::quick::{Bytes, ITEM_BYTES};
use crate::{Call, HostSample, MemoryLevel, Op, RangeSpan};

/// In memory the items hold their true values.
#[derive(Clone, Debug, PartialEq)]
pub struct Series<T>(pub Vec<T>);

/// An item with fields that are close to those of the item before it.
pub trait Sequential: Copy {
    /// Its time, and its correlation id if it has one.
    fn counters(&mut self) -> (&mut u64, Option<&mut u32>);

    /// For the kinds that come by the million.
    fn read_quickly(_: &mut Bytes) -> Option<Self> {
        None
    }
}

impl Sequential for Op {
    #[inline]
    fn counters(&mut self) -> (&mut u64, Option<&mut u32>) {
        (&mut self.start_ns, Some(&mut self.correlation))
    }

    #[inline(always)]
    fn read_quickly(bytes: &mut Bytes) -> Option<Self> {
        bytes.op()
    }
}

impl Sequential for Call {
    #[inline]
    fn counters(&mut self) -> (&mut u64, Option<&mut u32>) {
        (&mut self.start_ns, Some(&mut self.correlation))
    }

    #[inline(always)]
    fn read_quickly(bytes: &mut Bytes) -> Option<Self> {
        bytes.call()
    }
}

impl Sequential for RangeSpan {
    fn counters(&mut self) -> (&mut u64, Option<&mut u32>) {
        (&mut self.start_ns, None)
    }
}

impl Sequential for HostSample {
    fn counters(&mut self) -> (&mut u64, Option<&mut u32>) {
        (&mut self.time_ns, None)
    }
}

impl Sequential for MemoryLevel {
    fn counters(&mut self) -> (&mut u64, Option<&mut u32>) {
        (&mut self.time_ns, None)
    }
}

impl<T: Sequential + Encode> Encode for Series<T> {
    fn encode<E: Encoder>(&self, encoder: &mut E) -> Result<(), EncodeError> {
        (self.0.len() as u64).encode(encoder)?;
        let (mut last_time, mut last_id) = (0u64, 0u32);
        for mut item in self.0.iter().copied() {
            let (time, id) = item.counters();
            let step = time.wrapping_sub(std::mem::replace(&mut last_time, *time)) as i64;
            // Zigzag coding keeps a small step backward small.
            *time = ((step << 1) ^ (step >> 63)) as u64;
            if let Some(id) = id {
                let step = id.wrapping_sub(std::mem::replace(&mut last_id, *id)) as i32;
                *id = ((step << 1) ^ (step >> 31)) as u32;
            }
            item.encode(encoder)?;
        }
        Ok(())
    }
}

impl<Context, T: Sequential + Decode<Context>> Decode<Context> for Series<T> {
    fn decode<D: Decoder<Context = Context>>(decoder: &mut D) -> Result<Self, DecodeError> {
        let count = usize::decode(decoder)?;
        decoder.claim_container_read::<T>(count)?;
        let mut items = Vec::with_capacity(count);
        let (mut last_time, mut last_id) = (0u64, 0u32);
        for _ in 0..count {
            let mut bytes = Bytes(decoder.reader().peek_read(ITEM_BYTES).unwrap_or_default());
            let mut item = match (T::read_quickly(&mut bytes), bytes.0.len()) {
                (Some(item), left) => {
                    decoder.reader().consume(ITEM_BYTES - left);
                    item
                }
                // Its fields claim their memory themselves.
                (None, _) => {
                    decoder.unclaim_bytes_read(size_of::<T>());
                    T::decode(decoder)?
                }
            };
            let (time, id) = item.counters();
            last_time = last_time.wrapping_add((*time >> 1) ^ (*time & 1).wrapping_neg());
            *time = last_time;
            if let Some(id) = id {
                last_id = last_id.wrapping_add((*id >> 1) ^ (*id & 1).wrapping_neg());
                *id = last_id;
            }
            items.push(item);
        }
        Ok(Self(items))
    }
}

impl<'de, Context, T: Sequential + Decode<Context>> bincode::BorrowDecode<'de, Context>
    for Series<T>
{
    fn borrow_decode<D: bincode::de::BorrowDecoder<'de, Context = Context>>(
        decoder: &mut D,
    ) -> Result<Self, DecodeError> {
        Self::decode(decoder)
    }
}
