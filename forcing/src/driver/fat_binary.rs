//! Lines for a fat binary that holds nothing but PTX.
//!
//! Each entry's header carries the options that its PTX is to be compiled with. The copy has one
//! more there, laid out as NVIDIA's `fatbinary` does it. The PTX, compressed or not, is not read.

pub const MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
pub const HEADER_BYTES: usize = 16;
/// The magic number, version 1 and the size of the header. The size of the entries follows.
pub const START: [u8; 8] = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0];

/// The kind, which is PTX, and the version of the header.
const ENTRY_START: [u8; 4] = [1, 0, 1, 1];
const ENTRY_HEADER_BYTES_AT: usize = 4;
const ENTRY_PAYLOAD_BYTES_AT: usize = 8;
/// The offset of a pair of words, which are the offset and the length of the options.
const ENTRY_OPTIONS_PAIR_AT: usize = 20;
const ENTRY_FIXED_BYTES: usize = 64;
const ALIGNMENT: usize = 8;

const LINE_INFO: &str = "--generate-line-info";

/// `None` if it holds anything else, asks for lines already, or is laid out in any unknown way.
pub fn with_line_info(image: &[u8]) -> Option<Vec<u8>> {
    let mut copy = [START, [0; 8]].concat();
    for (header, payload) in entries(image)? {
        copy.extend(header_with_line_info(header)?);
        copy.extend(payload);
    }
    let bytes = (copy.len() - HEADER_BYTES) as u64;
    copy[START.len()..HEADER_BYTES].copy_from_slice(&bytes.to_le_bytes());
    Some(copy)
}

/// The options that its PTX is to be compiled with, as far as they can be read.
pub fn options(image: &[u8]) -> Vec<&str> {
    let entries = entries(image).unwrap_or_default().into_iter();
    let options = entries.filter_map(|(header, _)| options_in(header));
    options
        .flat_map(|(_, own)| own.split_whitespace())
        .collect()
}

/// Each header with its payload.
fn entries(image: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    let (bytes, mut rest) = image.strip_prefix(&START)?.split_first_chunk()?;
    if rest.is_empty() || u64::from_le_bytes(*bytes) != rest.len() as u64 {
        return None;
    }
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let (header, after) = rest.split_at_checked(word(rest, ENTRY_HEADER_BYTES_AT)?)?;
        let bytes = u64::from_le_bytes(*header.get(ENTRY_PAYLOAD_BYTES_AT..)?.first_chunk()?);
        let (payload, after) = after.split_at_checked(bytes as usize)?;
        entries.push((header, payload));
        rest = after;
    }
    Some(entries)
}

/// The offset of their pair, and the options.
fn options_in(header: &[u8]) -> Option<(usize, &str)> {
    let pair_at = word(header, ENTRY_OPTIONS_PAIR_AT)?;
    if !header.starts_with(&ENTRY_START) || pair_at < ENTRY_FIXED_BYTES {
        return None;
    }
    let (own_at, own_bytes) = (word(header, pair_at)?, word(header, pair_at + 4)?);
    // The options come last, right after their pair. Old releases leave no room for empty ones.
    let at = pair_at + 8;
    let own = match own_bytes {
        0 if header.len() == at => "",
        _ if own_at == at && header.len() == padded(at + own_bytes) => {
            str::from_utf8(&header[at..][..own_bytes]).ok()?
        }
        _ => return None,
    };
    Some((pair_at, own))
}

fn header_with_line_info(header: &[u8]) -> Option<Vec<u8>> {
    let (pair_at, own) = options_in(header)?;
    let at = pair_at + 8;
    let has_lines = |option| matches!(option, "-g" | "--device-debug" | "-lineinfo" | LINE_INFO);
    if own.contains('\0') || own.split_whitespace().any(has_lines) {
        return None;
    }
    let options = [own, if own.is_empty() { "" } else { " " }, LINE_INFO].concat();
    let mut copy = [&header[..at], options.as_bytes()].concat();
    copy.resize(padded(copy.len()), 0);
    for (place, value) in [
        (ENTRY_HEADER_BYTES_AT, copy.len()),
        (pair_at, at),
        (pair_at + 4, options.len()),
    ] {
        copy[place..][..4].copy_from_slice(&u32::try_from(value).ok()?.to_le_bytes());
    }
    Some(copy)
}

/// The end of a text with its NUL and its padding.
fn padded(end: usize) -> usize {
    (end + 1).next_multiple_of(ALIGNMENT)
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn image() -> Vec<u8> {
        let mut image = [&START[..], &88u64.to_le_bytes(), &ENTRY_START, &[0; 84]].concat();
        for (at, value) in [(4, 80), (8, 8), (20, 64), (64, 72)] {
            image[HEADER_BYTES + at] = value;
        }
        image
    }

    #[test]
    fn the_option_is_added_once() {
        let copy = with_line_info(&image()).unwrap();
        assert!(copy[HEADER_BYTES + 72..].starts_with(b"--generate-line-info\0"));
        assert_eq!(with_line_info(&copy), None);
    }

    #[test]
    fn a_cut_or_damaged_image_is_left_alone() {
        let image = image();
        for end in 0..image.len() {
            assert_eq!(with_line_info(&image[..end]), None, "cut at {end}");
        }
        for at in (0..32).chain(36..40).chain(80..88) {
            let mut damaged = image.clone();
            damaged[at] ^= 0x80;
            assert_eq!(with_line_info(&damaged), None, "byte {at}");
        }
    }
}
