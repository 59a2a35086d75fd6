//! The JSON's bytes, from a plain or a gzipped file, up to the limit.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;

use crate::error::Error;
use crate::limits::UNPACKED_BYTES;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// After this much, the size of the whole is judged by how well its start was packed.
const JUDGED_AFTER_BYTES: u64 = 128 << 20;

pub struct Unpacked<'a> {
    input: Box<dyn Read + 'a>,
    /// Of the file, and of what has been read from it.
    packed_bytes: Option<u64>,
    taken: Rc<Cell<u64>>,
    pub bytes: u64,
}

struct Counted<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.0.read(buffer)?;
        self.1.set(self.1.get() + bytes as u64);
        Ok(bytes)
    }
}

impl<'a> Unpacked<'a> {
    pub fn new(mut input: impl Read + 'a, packed_bytes: Option<u64>) -> Result<Self, Error> {
        let (mut start, taken) = (Vec::new(), Rc::default());
        input.by_ref().take(2).read_to_end(&mut start)?;
        let is_gzip = start == GZIP_MAGIC;
        let whole = Counted(io::Cursor::new(start).chain(input), Rc::clone(&taken));
        let unpacked = Self {
            input: match is_gzip {
                true => Box::new(MultiGzDecoder::new(whole)),
                false => Box::new(whole),
            },
            packed_bytes,
            taken,
            bytes: 0,
        };
        unpacked.check_size().map(|()| unpacked)
    }

    /// Fills `buffer`, unless the JSON ends first.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<usize, Error> {
        let mut filled = 0;
        while filled < buffer.len() {
            let offset = self.bytes + filled as u64;
            match self.input.read(&mut buffer[filled..]) {
                Ok(0) => break,
                Ok(bytes) => filled += bytes,
                Err(error) => match error.kind() {
                    ErrorKind::Interrupted => {}
                    ErrorKind::UnexpectedEof => return Err(Error::Cut(offset)),
                    ErrorKind::InvalidInput | ErrorKind::InvalidData => {
                        let reason = format!("it cannot be unpacked ({error})");
                        return Err(Error::Damaged { offset, reason });
                    }
                    _ => return Err(error.into()),
                },
            }
        }
        self.bytes += filled as u64;
        self.check_size().map(|()| filled)
    }

    fn check_size(&self) -> Result<(), Error> {
        let packed = self.packed_bytes.unwrap_or(0) as f64;
        let expected = match self.bytes >= JUDGED_AFTER_BYTES {
            true => packed * self.bytes as f64 / self.taken.get() as f64,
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
