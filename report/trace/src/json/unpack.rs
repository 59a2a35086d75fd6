//! The JSON's bytes, from a plain, gzip or zstd file, up to the limit.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;
use ruzstd::decoding::StreamingDecoder;

use crate::error::Error;
use crate::limits::UNPACKED_BYTES;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// After this much, the size of the whole is judged by how well its start was packed.
const JUDGED_AFTER_BYTES: u64 = 128 << 20;

pub struct Unpacked<'a> {
    input: Box<dyn Read + 'a>,
    file_bytes: Option<u64>,
    file: Rc<FileState>,
    pub bytes: u64,
}

/// What the decoders' errors do not tell.
#[derive(Default)]
struct FileState {
    read_bytes: Cell<u64>,
    has_ended: Cell<bool>,
    has_failed: Cell<bool>,
}

impl FileState {
    fn explain(&self, error: io::Error, offset: u64) -> Error {
        if self.has_failed.get() {
            error.into()
        } else if self.has_ended.get() {
            Error::Cut(offset)
        } else {
            let reason = format!("it cannot be unpacked ({error})");
            Error::Damaged { offset, reason }
        }
    }
}

struct Watched<R>(R, Rc<FileState>);

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (result, file) = (self.0.read(buffer), &self.1);
        match result {
            Ok(0) => file.has_ended.set(!buffer.is_empty()),
            Ok(bytes) => file.read_bytes.update(|sum| sum + bytes as u64),
            Err(_) => file.has_failed.set(true),
        }
        result
    }
}

impl<'a> Unpacked<'a> {
    pub fn new(mut input: impl Read + 'a, file_bytes: Option<u64>) -> Result<Self, Error> {
        let (mut start, file) = (Vec::new(), Rc::<FileState>::default());
        input.by_ref().take(4).read_to_end(&mut start)?;
        let whole = io::Cursor::new(start.clone()).chain(input);
        let whole = Watched(whole, Rc::clone(&file));
        let input: Box<dyn Read> = if start.starts_with(GZIP_MAGIC) {
            Box::new(MultiGzDecoder::new(whole))
        } else if start == ZSTD_MAGIC {
            let decoder = StreamingDecoder::new(whole);
            Box::new(decoder.map_err(|error| file.explain(io::Error::other(error), 0))?)
        } else {
            Box::new(whole)
        };
        let unpacked = Self {
            input,
            file_bytes,
            file,
            bytes: 0,
        };
        unpacked.check_size().map(|()| unpacked)
    }

    /// Fills `buffer`, unless the JSON ends first.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let mut filled = 0;
        while filled < buffer.len() {
            match self.input.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(bytes) => filled += bytes,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(self.file.explain(error, self.bytes + filled as u64)),
            }
        }
        self.bytes += filled as u64;
        self.check_size().map(|()| filled)
    }

    fn check_size(&self) -> Result<(), Error> {
        let packed = self.file_bytes.unwrap_or(0) as f64;
        let expected = match self.bytes >= JUDGED_AFTER_BYTES {
            true => packed * self.bytes as f64 / self.file.read_bytes.get() as f64,
            false => packed,
        };
        match self.bytes.max(expected as u64) > UNPACKED_BYTES {
            true => Err(Error::too_long(format!(
                "{} GiB unpacked",
                UNPACKED_BYTES >> 30
            ))),
            false => Ok(()),
        }
    }
}
