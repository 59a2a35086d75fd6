//! The file format.
//!
//! ```text
//! file    = "GPUPROF\0"  version:u32  tally:[u8; 132]  frame*
//! frame   = stored_bytes:u32  payload_bytes:u32  crc32:u32  lz4_block(payload)
//! payload = (bincode(length) bincode(record))*
//! ```
//!
//! Integers outside bincode are little-endian; bincode uses its standard configuration. The
//! checksum covers both lengths and the stored bytes. Frames are only ever appended, so a file that
//! is cut or still growing is readable up to its last whole frame.
//!
//! The length lets a reader pass over a record that it does not know, and over fields that have been
//! added at the end of one that it does. Version 1 is the same without the lengths.

use std::io::{self, Read};

use bincode::{Decode, Encode};

pub use crate::codec::Skipped;
use crate::limits::{FRAME_BYTES, NAME_BYTES, STACK_DEPTH};
use crate::{Record, Tally, codec};

pub const VERSION: u32 = 2;
const MAGIC: &[u8; 8] = b"GPUPROF\0";
pub const TALLY_OFFSET: u64 = 12;
pub const HEADER_BYTES: usize = TALLY_OFFSET as usize + Tally::BYTES;
const FRAME_HEAD_BYTES: usize = 12;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is not a gpuprof file")]
    NotOurs,
    #[error(
        "it has format version {0}, and this gpuprof reads up to version {VERSION}; upgrade gpuprof"
    )]
    Newer(u32),
    #[error("it is cut short at byte {0}")]
    Cut(u64),
    #[error("it is damaged at byte {offset}: {reason}")]
    Damaged { offset: u64, reason: String },
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What a file's frames hold.
pub trait Entry: Encode + Decode<()> {
    /// Names the limit that this entry exceeds, if any.
    fn exceeded_limit(&self) -> Option<String> {
        None
    }
}

impl Entry for Record {
    fn exceeded_limit(&self) -> Option<String> {
        let name_bytes = match self {
            Record::Stack(stack) if stack.frames.len() > STACK_DEPTH => {
                return Some(format!(
                    "a stack is deeper than the limit of {STACK_DEPTH} frames"
                ));
            }
            Record::Name { text, .. }
            | Record::ThreadName { name: text, .. }
            | Record::SourceText { path: text, .. } => text.len(),
            Record::Image(image) => image.path.len(),
            Record::Device(device) => device.name.len(),
            Record::Note(note) => note.message.len().max(note.code.len()),
            Record::PythonCode(code) => code.function.len().max(code.file.len()),
            _ => 0,
        };
        (name_bytes > NAME_BYTES)
            .then(|| format!("a name is longer than the limit of {NAME_BYTES} bytes"))
    }
}

/// The start of a new file.
pub fn header(tally: &Tally) -> Vec<u8> {
    [MAGIC.as_slice(), &VERSION.to_le_bytes(), &tally.to_bytes()].concat()
}

/// A whole file, for entries that are all at hand.
pub fn to_bytes<'a, T: Entry + 'a>(
    tally: &Tally,
    entries: impl IntoIterator<Item = &'a T>,
) -> Vec<u8> {
    let mut bytes = header(tally);
    let mut frame = FrameBuilder::default();
    for entry in entries {
        frame.push(entry);
        if frame.is_full() {
            bytes.extend(frame.finish());
        }
    }
    if !frame.is_empty() {
        bytes.extend(frame.finish());
    }
    bytes
}

/// Gathers entries into one frame. The caller keeps a single entry under 4 MB.
#[derive(Default)]
pub struct FrameBuilder {
    payload: Vec<u8>,
}

impl FrameBuilder {
    pub fn push(&mut self, entry: &impl Entry) {
        codec::encode_into(entry, &mut self.payload);
    }

    pub fn is_empty(&self) -> bool {
        self.payload.is_empty()
    }

    /// Whether it is time to [`finish`](Self::finish).
    pub fn is_full(&self) -> bool {
        self.payload.len() >= 256 << 10
    }

    /// Returns the frame and starts the next.
    pub fn finish(&mut self) -> Vec<u8> {
        let stored = lz4_flex::block::compress(&self.payload);
        let lengths = [stored.len(), self.payload.len()]
            .map(|bytes| (bytes as u32).to_le_bytes())
            .concat();
        self.payload.clear();
        [
            &lengths[..],
            &checksum(&lengths, &stored).to_le_bytes(),
            &stored,
        ]
        .concat()
    }
}

fn checksum(lengths: &[u8], stored: &[u8]) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    sum.update(lengths);
    sum.update(stored);
    sum.finalize()
}

/// Yields a file's entries in order, one frame in memory at a time, and ends after the first error.
pub struct Reader<R, T = Record> {
    input: Option<R>,
    version: u32,
    tally: Option<Tally>,
    skipped: Skipped,
    offset: u64,
    frame: std::vec::IntoIter<T>,
}

impl<R: Read, T: Entry> Reader<R, T> {
    pub fn new(mut input: R) -> Result<Self, Error> {
        let head = read_up_to(&mut input, HEADER_BYTES)?;
        if !MAGIC.starts_with(&head[..head.len().min(MAGIC.len())]) {
            return Err(Error::NotOurs);
        }
        if head.len() >= TALLY_OFFSET as usize {
            match u32_at(&head, MAGIC.len()) {
                0 => return Err(Error::NotOurs),
                version if version > VERSION => return Err(Error::Newer(version)),
                _ => {}
            }
        }
        if head.len() < HEADER_BYTES {
            return Err(Error::Cut(head.len() as u64));
        }
        Ok(Self {
            input: Some(input),
            version: u32_at(&head, MAGIC.len()),
            skipped: Skipped::default(),
            tally: head.last_chunk().and_then(Tally::from_bytes),
            offset: HEADER_BYTES as u64,
            frame: Vec::new().into_iter(),
        })
    }

    pub fn tally(&self) -> Option<Tally> {
        self.tally
    }

    /// Of the frames read so far.
    pub fn skipped(&self) -> Skipped {
        self.skipped
    }

    /// The end of the last whole frame read.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    fn read_frame(&mut self, input: &mut R) -> Result<Option<Vec<T>>, Error> {
        let offset = self.offset;
        let damaged = |reason: String| Error::Damaged { offset, reason };
        let head = read_up_to(input, FRAME_HEAD_BYTES)?;
        match head.len() {
            0 => return Ok(None),
            FRAME_HEAD_BYTES => {}
            _ => return Err(Error::Cut(offset)),
        }
        let (stored_bytes, payload_bytes) = (u32_at(&head, 0) as usize, u32_at(&head, 4) as usize);
        if stored_bytes.max(payload_bytes) > FRAME_BYTES {
            return Err(damaged(format!(
                "a frame is larger than the limit of {FRAME_BYTES} bytes"
            )));
        }
        let stored = read_up_to(input, stored_bytes)?;
        if stored.len() < stored_bytes {
            return Err(Error::Cut(offset));
        }
        if checksum(&head[..8], &stored) != u32_at(&head, 8) {
            return Err(damaged("a frame fails its checksum".into()));
        }
        let payload = lz4_flex::block::decompress(&stored, payload_bytes)
            .map_err(|error| damaged(error.to_string()))?;
        let decode = match self.version {
            1 => codec::decode_version_1::<T>,
            _ => codec::decode_all,
        };
        let (entries, skipped) = decode(&payload)
            .map_err(|error| damaged(format!("a record cannot be decoded ({error})")))?;
        if let Some(limit) = entries.iter().find_map(Entry::exceeded_limit) {
            return Err(damaged(limit));
        }
        self.skipped += skipped;
        self.offset += (FRAME_HEAD_BYTES + stored_bytes) as u64;
        Ok(Some(entries))
    }
}

impl<R: Read, T: Entry> Iterator for Reader<R, T> {
    type Item = Result<T, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(entry) = self.frame.next() {
                return Some(Ok(entry));
            }
            let mut input = self.input.take()?;
            match self.read_frame(&mut input).transpose()? {
                Ok(entries) => self.frame = entries.into_iter(),
                Err(error) => return Some(Err(error)),
            }
            self.input = Some(input);
        }
    }
}

fn read_up_to(input: &mut impl Read, bytes: usize) -> io::Result<Vec<u8>> {
    let mut buffer = Vec::with_capacity(bytes);
    input.take(bytes as u64).read_to_end(&mut buffer)?;
    Ok(buffer)
}

fn u32_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}
