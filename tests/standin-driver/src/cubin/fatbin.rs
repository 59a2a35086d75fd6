//! As much of a fat binary as finding its PTX needs.

pub const HEADER_BYTES: usize = 16;
const PTX: usize = 0x0101_0001;

/// The options and the text of the first entry, if that is PTX and not compressed.
pub fn ptx(image: &[u8]) -> Option<(&[u8], &[u8])> {
    let entry = image.get(HEADER_BYTES..)?;
    let word = |at: usize| Some(u32::from_le_bytes(*entry.get(at..)?.first_chunk()?) as usize);
    let span = |at: usize| entry.get(word(at)?..)?.get(..word(at + 4)?);
    let compressed_bytes = word(16)?;
    if word(0)? != PTX || compressed_bytes != 0 {
        return None;
    }
    let text = span(4)?.split(|&byte| byte == 0).next()?;
    Some((span(word(20)?)?, text))
}
