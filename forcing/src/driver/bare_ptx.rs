//! Lines for PTX that is loaded with no options.
//!
//! One `.loc` anywhere in a module makes the compiler write PTX lines for all of its functions. So
//! the driver gets a copy that ends in an unused function with one. That function is dropped, the
//! machine code and the line numbers stay as they are, and the driver's cache is keyed by the text.

use std::ffi::{CStr, CString};

/// The end of the copy, but for the number of its file.
const APPENDIX: &str = include_str!("bare_ptx_appendix.ptx");
const NAME: &str = "gpuprof_line_info";

/// `None` for PTX that has lines, for PTX before version 3, whose `.loc` the compiler ignores, and
/// for PTX that may use the appendix's name or the number of its file.
pub fn with_appendix(ptx: &CStr) -> Option<CString> {
    let text = String::from_utf8_lossy(ptx.to_bytes());
    let words = || {
        let code = text.lines().filter_map(|line| line.split("//").next());
        code.flat_map(|code| code.split([' ', '\t', ';', '{', '}']))
            .filter(|word| !word.is_empty())
    };
    let after = |directive| {
        words()
            .zip(words().skip(1))
            .filter(move |(word, _)| *word == directive)
            .map(|(_, next)| next)
    };
    let major: u32 = after(".version").next()?.split('.').next()?.parse().ok()?;
    if major < 3 || words().any(|word| word == ".loc") || text.contains(NAME) {
        return None;
    }
    // A number that is not decimal, such as `0x1` or `010`, is not worth reading.
    let is_decimal = |number: &&str| !number.starts_with('0');
    let last_file = after(".file").try_fold(0, |last: u32, number| {
        Some(last.max(Some(number).filter(is_decimal)?.parse().ok()?))
    });
    let file = last_file?.checked_add(1)?;
    let appendix = APPENDIX.replace("FILE", &file.to_string());
    CString::new([ptx.to_bytes(), appendix.as_bytes()].concat()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ptx_that_would_gain_lines_is_copied() {
        for ptx in [
            c"",
            c"\x7fTileIR",
            c".version 8.0\n.file 0x1 \"a.cu\"",
            c".version 8.0\n.func gpuprof_line_info();",
            c".version 1.4\nret;",
            c".version 8.0\n{\t.loc\t1 2 3\n}",
        ] {
            assert_eq!(with_appendix(ptx), None, "{ptx:?}");
        }
        let ptx = c"// .loc 1 2 3\r\n.version 8.0\r\n.file 7 \"a.cu\"\r\n.local .b8 a; // \xff";
        let copy = with_appendix(ptx).unwrap();
        let added = copy.to_bytes().strip_prefix(ptx.to_bytes()).unwrap();
        assert!(added.starts_with(b"\n.file 8 "));
    }
}
