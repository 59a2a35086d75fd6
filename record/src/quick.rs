//! Reads launches straight from their bytes. Bincode makes a call for each field, which would take a
//! quarter of a large profile's summary. Whatever is unusual is left to it, and so is every error.

use crate::{Call, Op, ShapeId, SiteId};

/// No item takes more.
pub const ITEM_BYTES: usize = 40;

/// What is left to read, in bincode's standard encoding.
pub struct Bytes<'a>(pub &'a [u8]);

impl Bytes<'_> {
    #[inline(always)]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (first, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*first)
    }

    #[inline(always)]
    fn u32(&mut self) -> Option<u32> {
        match self.take()? {
            [small @ ..=250] => Some(small.into()),
            [251] => self.take().map(u16::from_le_bytes).map(u32::from),
            [252] => self.take().map(u32::from_le_bytes),
            _ => None,
        }
    }

    #[inline(always)]
    fn u64(&mut self) -> Option<u64> {
        match self.0 {
            [253, ..] => self.take::<1>().and(self.take()).map(u64::from_le_bytes),
            _ => self.u32().map(u64::from),
        }
    }

    #[inline(always)]
    fn option<T>(&mut self, value: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        match self.take()? {
            [0] => Some(None),
            [1] => value(self).map(Some),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn op(&mut self) -> Option<Op> {
        Some(Op {
            start_ns: self.u64()?,
            duration_ns: self.option(Self::u64)?,
            correlation: self.u32()?,
            shape: ShapeId(self.u32()?),
            site: self.option(Self::u32)?.map(SiteId),
        })
    }

    #[inline(always)]
    pub fn call(&mut self) -> Option<Call> {
        Some(Call {
            start_ns: self.u64()?,
            duration_ns: self.u64()?,
            correlation: self.u32()?,
            site: SiteId(self.u32()?),
        })
    }
}

#[cfg(test)]
mod tests {
    use bincode::Decode;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn by_bincode<T: Decode<()>>(bytes: &[u8]) -> Option<(T, usize)> {
        bincode::decode_from_slice(bytes, bincode::config::standard()).ok()
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_are_read_as_bincode_reads_them(
            bytes in prop::collection::vec(prop_oneof![0..2u8, 249..=255u8, any::<u8>()], ITEM_BYTES),
        ) {
            let (mut op, mut call) = (Bytes(&bytes), Bytes(&bytes));
            prop_assert_eq!(op.op().map(|it| (it, ITEM_BYTES - op.0.len())), by_bincode(&bytes));
            prop_assert_eq!(call.call().map(|it| (it, ITEM_BYTES - call.0.len())), by_bincode(&bytes));
        }
    }
}
