//! Paths as PTX spells them, with bytes outside ASCII in octal. Line tables keep that spelling.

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
