//! Appends frames to the process file, and keeps its tally current.

use std::io;

use gpuprof_record::file::{self, FrameBuilder, TALLY_OFFSET};
use gpuprof_record::{Record, Tally, wire};

/// Where a process file's bytes go.
pub trait Destination: Send {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()>;
}

impl Destination for std::fs::File {
    fn write_at(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(self, bytes, offset)
    }
}

/// The default one has nowhere to write, and discards what it is given.
#[derive(Default)]
pub struct Frames {
    destination: Option<Box<dyn Destination>>,
    frame: FrameBuilder,
    file_bytes: u64,
    /// Later frames would use ids that a lost one defined, so one failure ends them. The tally goes on.
    errno: Option<i32>,
}

impl Frames {
    /// Fails if not even the header can be written. Later failures are told in the tally.
    pub fn create(mut destination: impl Destination + 'static) -> io::Result<Self> {
        let header = file::header(&Tally::default());
        destination.write_at(0, &header)?;
        Ok(Self {
            destination: Some(Box::new(destination)),
            file_bytes: header.len() as u64,
            ..Self::default()
        })
    }

    pub fn file_bytes(&self) -> u64 {
        self.file_bytes
    }

    pub fn push(&mut self, record: &Record) {
        self.frame.push(record);
        if self.frame.is_full() {
            self.end_frame();
        }
    }

    pub fn end_frame(&mut self) {
        if !self.frame.is_empty() {
            let frame = self.frame.finish();
            self.append(&frame);
        }
    }

    pub fn flush(&mut self, tally: Tally) {
        self.end_frame();
        let tally = Tally {
            write_errno: self.errno.unwrap_or(0) as u64,
            ..tally
        };
        if let Some(sink) = &mut self.destination {
            sink.write_at(TALLY_OFFSET, &tally.to_bytes()).ok();
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        let Some(sink) = self.destination.as_mut().filter(|_| self.errno.is_none()) else {
            return;
        };
        match sink.write_at(self.file_bytes, bytes) {
            Ok(()) => self.file_bytes += bytes.len() as u64,
            Err(error) => self.errno = Some(wire::errno_of(&error)),
        }
    }
}
