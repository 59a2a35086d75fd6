//! Decodes a code object's line table. A position is an instruction, in two-byte units.
//!
//! The result is `None` for a position past the table's end, and 0 for an instruction without a line.

/// The table of 3.10: pairs of a length in bytes and a change of line.
pub fn line_in_pairs(table: &[u8], first_line: u32, position: u64) -> Option<u32> {
    const NO_LINE: u8 = 0x80;
    let (mut line, mut end) = (first_line, 0);
    for &[length, change] in table.as_chunks().0 {
        if change != NO_LINE {
            line = line.wrapping_add_signed((change as i8).into());
        }
        end += u64::from(length);
        if position < end / 2 {
            return Some(if change == NO_LINE { 0 } else { line });
        }
    }
    None
}

/// The table from 3.11. Only an entry's first byte has the top bit set; it holds a form and a length.
pub fn line_in_locations(table: &[u8], first_line: u32, position: u64) -> Option<u32> {
    const NO_LINE: u8 = 15;
    let (mut line, mut end) = (first_line, 0);
    for entry in table.chunk_by(|_, next| next & 0x80 == 0) {
        let form = entry[0] >> 3 & 15;
        line = line.wrapping_add_signed(match form {
            10..=12 => i32::from(form) - 10,
            13 | 14 => signed_varint(&entry[1..]),
            _ => 0,
        });
        end += u64::from(entry[0] & 7) + 1;
        if position < end {
            return Some(if form == NO_LINE { 0 } else { line });
        }
    }
    None
}

/// Six bits a byte, lowest first, while bit 6 is set. The lowest bit of all is the sign.
fn signed_varint(bytes: &[u8]) -> i32 {
    let mut value = 0u64;
    for (index, byte) in bytes.iter().take(6).enumerate() {
        value |= u64::from(byte & 63) << (6 * index);
        if byte & 64 == 0 {
            break;
        }
    }
    let size = (value >> 1) as i32;
    if value & 1 == 0 {
        size
    } else {
        size.wrapping_neg()
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// For each function of a real module: its first line, its table, and the line of each position.
    const DUMP: &str = "
import argparse
def dump(code):
    lines = [line or 0 for start, end, line in code.co_lines() for _ in range(start, end, 2)]
    print(code.co_firstlineno, ';', *code.co_linetable, ';', *lines)
    for inner in code.co_consts:
        if hasattr(inner, 'co_lines'): dump(inner)
dump(compile(open(argparse.__file__).read(), 'argparse.py', 'exec'))";

    #[test]
    #[ignore = "needs Python 3.10 to 3.14: run tests/run-heavy"]
    fn lines_equal_the_interpreters_own() {
        let tools = std::env::var("TEST_TOOLS").expect("TEST_TOOLS is not set");
        for minor in 10..=14 {
            let python = format!("{tools}/python3.{minor}/bin/python");
            let dump = Command::new(python)
                .args(["-c", DUMP])
                .output()
                .unwrap()
                .stdout;
            let dump = String::from_utf8(dump).unwrap();
            assert!(dump.lines().count() > 100);
            let decode = if minor == 10 {
                line_in_pairs
            } else {
                line_in_locations
            };
            for function in dump.lines() {
                let numbers = |part: &str| {
                    part.split_whitespace()
                        .map(|word| word.parse().unwrap())
                        .collect()
                };
                let parts: Vec<Vec<u32>> = function.split(';').map(numbers).collect();
                let table: Vec<u8> = parts[1].iter().map(|&byte| byte as u8).collect();
                let lines: Vec<u32> = (0..)
                    .map_while(|position| decode(&table, parts[0][0], position))
                    .collect();
                assert_eq!(lines, parts[2], "3.{minor}");
            }
        }
    }
}
