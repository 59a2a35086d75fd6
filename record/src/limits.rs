//! The sizes that a profile never exceeds. Writers cut to them; readers refuse anything larger.

/// A frame's payload, compressed or not.
pub const FRAME_BYTES: usize = 8 << 20;
/// The memory that one decoded frame may take.
pub const DECODED_FRAME_BYTES: usize = 64 << 20;
/// Frames in a stack. A deeper stack keeps its innermost ones.
pub const STACK_DEPTH: usize = 256;
/// A kernel, function or range name, a path, or a note.
pub const NAME_BYTES: usize = 64 << 10;
/// A cubin or a source file.
pub const BLOB_BYTES: u64 = 512 << 20;

/// Turns a name from the program into text within [`NAME_BYTES`]. Where that loses bytes, a digest
/// of the original is appended, so that different names stay different.
pub fn name_text(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if text.as_bytes() == bytes && text.len() <= NAME_BYTES {
        return text.into_owned();
    }
    let kept = &text[..text.floor_char_boundary(NAME_BYTES - 9)];
    format!("{kept}#{:08x}", crc32fast::hash(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_distinct_and_within_the_limit() {
        assert_eq!(name_text("núcleo".as_bytes()), "núcleo");
        assert_ne!(name_text(b"k\xff"), name_text(b"k\xfe"));
        let long = |end: &str| name_text(("é".repeat(NAME_BYTES) + end).as_bytes());
        assert_ne!(long("a"), long("b"));
        assert!(long("a").len() <= NAME_BYTES);
    }
}
