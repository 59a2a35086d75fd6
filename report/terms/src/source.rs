//! The text of a source file.

/// A source file, or the PTX in a cubin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub lines: Vec<String>,
    pub state: SourceState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SourceState {
    Saved,
    /// The file changed after the code was built, so lines may have moved.
    Stale,
    Missing {
        reason: String,
    },
}

impl Source {
    /// Lines count from 1.
    pub fn line(&self, number: u32) -> Option<&str> {
        self.lines
            .get((number as usize).checked_sub(1)?)
            .map(String::as_str)
    }
}
