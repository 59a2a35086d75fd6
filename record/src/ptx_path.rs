//! Paths as PTX spells them, with bytes outside ASCII in octal. Line tables keep that spelling.

/// The path, if `spelling` hides letters in octal. Any other backslash may be that of a Windows path.
pub fn with_letters(spelling: &[u8]) -> Option<String> {
    let path = String::from_utf8(unescape(spelling)).ok()?;
    (spelling.is_ascii() && !path.is_ascii()).then_some(path)
}

pub fn unescape(mut spelling: &[u8]) -> Vec<u8> {
    let mut path = Vec::new();
    loop {
        let (byte, rest) = match *spelling {
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                ref rest @ ..,
            ] => ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest),
            [b'\\', byte, ref rest @ ..] | [byte, ref rest @ ..] => (byte, rest),
            [] => return path,
        };
        path.push(byte);
        spelling = rest;
    }
}
