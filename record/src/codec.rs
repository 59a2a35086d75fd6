//! The only place that calls bincode.

use bincode::error::DecodeError;
use bincode::{Decode, Encode, config};

use crate::limits::DECODED_FRAME_BYTES;

pub fn encode_into(value: &impl Encode, out: &mut Vec<u8>) {
    bincode::encode_into_std_write(value, out, config::standard())
        .expect("writing to memory cannot fail");
}

/// Decodes values until `bytes` is used up. All of them together are held to the memory limit.
pub fn decode_all<T: Decode<()>>(bytes: &[u8]) -> Result<Vec<T>, DecodeError> {
    use bincode::de::read::{Reader, SliceReader};
    use bincode::de::{Decoder, DecoderImpl};

    let config = config::standard().with_limit::<DECODED_FRAME_BYTES>();
    let mut decoder = DecoderImpl::new(SliceReader::new(bytes), config, ());
    let mut values = Vec::new();
    while decoder.reader().peek_read(1).is_some() {
        decoder.claim_bytes_read(size_of::<T>())?;
        values.push(T::decode(&mut decoder)?);
    }
    Ok(values)
}
