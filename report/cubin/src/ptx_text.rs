//! The PTX that ptxas embeds in a cubin built with line info.

use std::borrow::Cow;
use std::sync::OnceLock;

/// A `.nv_debug_ptx_txt` section: PTX lines, each ended by a NUL, with comments and indents removed.
pub struct PtxText<'a> {
    bytes: &'a [u8],
    starts: OnceLock<Vec<usize>>,
}

impl<'a> PtxText<'a> {
    /// A longer line is cut.
    pub const MAX_LINE_BYTES: usize = 4096;

    pub fn new(section: &'a [u8]) -> Self {
        Self {
            bytes: section,
            starts: OnceLock::new(),
        }
    }

    fn starts(&self) -> &[usize] {
        self.starts.get_or_init(|| {
            let follows_nul = |&at: &usize| at == 0 || self.bytes[at - 1] == 0;
            (0..self.bytes.len()).filter(follows_nul).collect()
        })
    }

    /// Lines count from 1, as in the PTX that was compiled.
    pub fn line(&self, number: u32) -> Option<Cow<'a, str>> {
        let index = (number as usize).checked_sub(1)?;
        let start = *self.starts().get(index)?;
        let end = self
            .starts()
            .get(index + 1)
            .map_or(self.bytes.len(), |&next| next);
        let line = &self.bytes[start..end.min(start + Self::MAX_LINE_BYTES)];
        Some(String::from_utf8_lossy(
            line.strip_suffix(b"\0").unwrap_or(line),
        ))
    }

    pub fn lines(&self) -> impl Iterator<Item = Cow<'a, str>> {
        (1..=u32::MAX).map_while(|number| self.line(number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut() {
        let bytes = "x".repeat(9000) + "\0ret;";
        let text = PtxText::new(bytes.as_bytes());
        assert_eq!(
            text.lines().map(|line| line.len()).collect::<Vec<_>>(),
            [PtxText::MAX_LINE_BYTES, 4]
        );
    }

    #[test]
    fn lines_count_from_one_and_need_no_last_nul() {
        let text = PtxText::new(b"\0.version 9.0\0\xffret;");
        assert_eq!(
            text.lines().collect::<Vec<_>>(),
            ["", ".version 9.0", "\u{fffd}ret;"]
        );
        assert_eq!((text.line(0), text.line(4)), (None, None));
        assert_eq!(
            PtxText::new(b"ret;\0").lines().collect::<Vec<_>>(),
            ["ret;"]
        );
    }
}
