//! Sorts more rows than fit in memory: sorted runs go to nameless temporary files, and are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufRead, Read, Seek, Write};

use lz4_flex::frame::{FrameDecoder, FrameEncoder};

pub type Row = [u64; 5];

/// 20 MB.
const ROWS_IN_MEMORY: usize = 500_000;

pub struct Sorter {
    rows: Vec<Row>,
    limit: usize,
    runs: Vec<FrameDecoder<File>>,
}

impl Default for Sorter {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            limit: ROWS_IN_MEMORY,
            runs: Vec::new(),
        }
    }
}

impl Sorter {
    pub fn push(&mut self, row: Row) -> io::Result<()> {
        if self.rows.len() == self.limit {
            self.spill().map_err(scratch_error)?;
        }
        self.rows.push(row);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.runs.is_empty()
    }

    fn spill(&mut self) -> io::Result<()> {
        self.rows.sort_unstable();
        let mut run = FrameEncoder::new(tempfile::tempfile()?);
        for row in self.rows.drain(..) {
            run.write_all(row.map(u64::to_ne_bytes).as_flattened())?;
        }
        let mut file = run.finish()?;
        file.rewind()?;
        self.runs.push(FrameDecoder::new(file));
        Ok(())
    }

    /// In rising order.
    pub fn drain(mut self, mut visit: impl FnMut(Row) -> io::Result<()>) -> io::Result<()> {
        self.rows.sort_unstable();
        let (sources, mut in_memory) = (self.runs.len() + 1, self.rows.into_iter());
        let mut next = |source: usize| {
            let row = match self.runs.get_mut(source) {
                Some(run) => read_row(run).map_err(scratch_error)?,
                None => in_memory.next(),
            };
            io::Result::Ok(row.map(|row| Reverse((row, source))))
        };
        let mut heads = BinaryHeap::new();
        for source in 0..sources {
            heads.extend(next(source)?);
        }
        while let Some(Reverse((row, source))) = heads.pop() {
            visit(row)?;
            heads.extend(next(source)?);
        }
        Ok(())
    }
}

fn read_row(run: &mut FrameDecoder<File>) -> io::Result<Option<Row>> {
    if run.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut words = [[0; 8]; 5];
    run.read_exact(words.as_flattened_mut())?;
    Ok(Some(words.map(u64::from_ne_bytes)))
}

fn scratch_error(error: io::Error) -> io::Error {
    io::Error::other(format!(
        "sorting events in {} failed: {error}; set TMPDIR to a folder with more room",
        std::env::temp_dir().display()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spilled_rows_come_back_sorted() {
        for count in [0, 1, 100, 101, 1050] {
            let mut rows: Vec<Row> = (0..count)
                .map(|index| [index % 3, index * 7919 % 101, 0, index, u64::MAX])
                .collect();
            let mut sorter = Sorter {
                limit: 100,
                ..Sorter::default()
            };
            for &row in &rows {
                sorter.push(row).unwrap();
                assert!(sorter.rows.len() <= 100);
            }
            let mut sorted = Vec::new();
            let keep = |row| {
                sorted.push(row);
                Ok(())
            };
            sorter.drain(keep).unwrap();
            rows.sort_unstable();
            assert_eq!(sorted, rows);
        }
    }
}
