//! Keeps enough of the JSON in memory for the value that is being read.

use std::io::Read;

use super::cursor::{Cursor, Stop};
use super::unpack::Unpacked;
use crate::error::Error;
use crate::limits::{NESTING, VALUE_BYTES};

const FIRST_BUFFER_BYTES: usize = 256 << 10;
const BOM: &[u8] = b"\xef\xbb\xbf";

pub struct Stream<'a> {
    input: Unpacked<'a>,
    buffer: Vec<u8>,
    /// The part of the buffer that is yet to be read.
    start: usize,
    end: usize,
    /// How many brackets are open around the next value.
    pub depth: usize,
}

impl<'a> Stream<'a> {
    pub fn open(input: impl Read + 'a, bytes: Option<u64>) -> Result<Self, Error> {
        let mut stream = Self {
            input: Unpacked::new(input, bytes)?,
            buffer: vec![0; FIRST_BUFFER_BYTES],
            start: 0,
            end: 0,
            depth: 0,
        };
        stream.refill()?;
        if stream.buffer.starts_with(BOM) {
            stream.start = BOM.len();
        }
        Ok(stream)
    }

    /// Calls `read` again with more bytes for as long as it runs short. So it may act on a value only
    /// once it has passed all of it.
    #[inline]
    pub fn next<T>(
        &mut self,
        mut read: impl FnMut(&mut Cursor) -> Result<T, Stop>,
    ) -> Result<T, Error> {
        loop {
            let mut cursor = Cursor::new(&self.buffer[self.start..self.end], self.depth);
            let (result, at) = (read(&mut cursor), cursor.at);
            match result {
                Ok(value) => {
                    self.start += at;
                    return Ok(value);
                }
                Err(Stop::Short) if self.refill()? => {}
                Err(Stop::Short) => return Err(Error::Cut(self.input.bytes)),
                Err(Stop::Expected(what)) => {
                    return Err(self.damaged(at, format!("{what} should come there")));
                }
                Err(Stop::TooDeep) => {
                    return Err(Error::Limit(format!("{NESTING} levels of nesting")));
                }
            }
        }
    }

    /// Reading to the end also checks a gzipped file's checksum.
    pub fn finish(&mut self) -> Result<(), Error> {
        loop {
            let mut cursor = Cursor::new(&self.buffer[self.start..self.end], 0);
            if cursor.peek().is_ok() {
                return Err(self.damaged(cursor.at, "more text follows its end".into()));
            } else if !self.refill()? {
                return Ok(());
            }
        }
    }

    /// How much JSON has come so far.
    pub fn bytes(&self) -> u64 {
        self.input.bytes
    }

    fn damaged(&self, at: usize, reason: String) -> Error {
        let offset = self.input.bytes - (self.end - self.start - at) as u64;
        Error::Damaged { offset, reason }
    }

    /// Whether more came.
    fn refill(&mut self) -> Result<bool, Error> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end >= VALUE_BYTES {
            let limit = format!("{} MiB for one event or field", VALUE_BYTES >> 20);
            return Err(Error::Limit(limit));
        } else if self.end == self.buffer.len() {
            self.buffer.resize(self.end * 2, 0);
        }
        let bytes = self.input.fill(&mut self.buffer[self.end..])?;
        self.end += bytes;
        Ok(bytes > 0)
    }
}
