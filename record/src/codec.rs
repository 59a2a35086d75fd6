//! A frame's payload. The only place that calls bincode.

use bincode::de::read::{Reader, SliceReader};
use bincode::de::{Decoder, DecoderImpl};
use bincode::error::DecodeError;
use bincode::{Decode, Encode, config};

use crate::limits::DECODED_FRAME_BYTES;

/// What a later gpuprof wrote, and this one passed over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skipped {
    /// Of an unknown kind, or with a value of an unknown kind inside.
    pub records: u64,
    /// Records that were read, but for fields at their end.
    pub longer_records: u64,
}

impl std::ops::AddAssign for Skipped {
    fn add_assign(&mut self, more: Self) {
        self.records += more.records;
        self.longer_records += more.longer_records;
    }
}

/// Appends the value behind its length.
pub fn encode_into(value: &impl Encode, out: &mut Vec<u8>) {
    fn append(value: impl Encode, out: &mut Vec<u8>) -> usize {
        bincode::encode_into_std_write(value, out, config::standard())
            .expect("writing to memory cannot fail")
    }
    let start = out.len();
    let length_bytes = append(append(value, out), out);
    out[start..].rotate_right(length_bytes);
}

/// All the values together are held to the memory limit.
fn decoder(bytes: &[u8]) -> impl Decoder<Context = (), R = SliceReader<'_>> {
    let config = config::standard().with_limit::<DECODED_FRAME_BYTES>();
    DecoderImpl::new(SliceReader::new(bytes), config, ())
}

pub fn decode_all<T: Decode<()>>(mut bytes: &[u8]) -> Result<(Vec<T>, Skipped), DecodeError> {
    let (mut decoder, mut values, mut skipped) = (decoder(&[]), Vec::new(), Skipped::default());
    while !bytes.is_empty() {
        let (length, length_bytes) = bincode::decode_from_slice(bytes, config::standard())?;
        let value;
        (value, bytes) = (bytes[length_bytes..].split_at_checked(length))
            .ok_or(DecodeError::Other("it is longer than its frame"))?;
        *decoder.reader() = SliceReader::new(value);
        decoder.claim_bytes_read(size_of::<T>())?;
        match T::decode(&mut decoder) {
            Ok(value) => {
                skipped.longer_records += u64::from(decoder.reader().peek_read(1).is_some());
                values.push(value);
            }
            Err(DecodeError::UnexpectedVariant { .. }) => {
                decoder.unclaim_bytes_read(size_of::<T>());
                skipped.records += 1;
            }
            Err(error) => return Err(error),
        }
    }
    Ok((values, skipped))
}

/// In version 1 the values have no lengths, so none can be passed over.
pub fn decode_version_1<T: Decode<()>>(bytes: &[u8]) -> Result<(Vec<T>, Skipped), DecodeError> {
    let (mut decoder, mut values) = (decoder(bytes), Vec::new());
    while decoder.reader().peek_read(1).is_some() {
        decoder.claim_bytes_read(size_of::<T>())?;
        values.push(T::decode(&mut decoder)?);
    }
    Ok((values, Skipped::default()))
}
