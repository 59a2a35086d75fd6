//! Appends frames to the process file, and keeps its tally current.

use std::io;
use std::path::Path;

use gpuprof_record::file::{self, FrameBuilder, TALLY_OFFSET};
use gpuprof_record::{Record, Tally, wire};

use super::sink::Sink;
use crate::session::Session;

pub struct Frames {
    session: &'static Session,
    sink: Option<Sink>,
    frame: FrameBuilder,
    file_bytes: u64,
    /// Later frames would use ids that a lost one defined, so one failure ends them. The tally goes on.
    errno: Option<i32>,
}

impl Frames {
    pub fn open(session: &'static Session) -> Self {
        let mut frames = Self {
            session,
            sink: None,
            frame: FrameBuilder::default(),
            file_bytes: 0,
            errno: None,
        };
        match Sink::open(session) {
            Ok(sink) => frames.sink = Some(sink),
            Err(error) => frames.fail(&error),
        }
        frames.append(&file::header(&Tally::default()));
        frames
    }

    pub fn folder(&self) -> Option<&Path> {
        self.sink.as_ref().map(|sink| sink.folder.as_path())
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
        if let Some(sink) = self.sink.as_mut().filter(|_| self.file_bytes > 0) {
            sink.write_at(TALLY_OFFSET, &tally.to_bytes()).ok();
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        let Some(sink) = self.sink.as_mut().filter(|_| self.errno.is_none()) else {
            return;
        };
        match sink.write_at(self.file_bytes, bytes) {
            Ok(()) => self.file_bytes += bytes.len() as u64,
            Err(error) => self.fail(&error),
        }
    }

    fn fail(&mut self, error: &io::Error) {
        self.errno = Some(wire::errno_of(error));
        // Otherwise the tally tells the report.
        if self.file_bytes == 0 {
            self.session.announcements.push(format!("cannot write the profile ({error}); the program runs on. Choose another folder with GPUPROF_OUTPUT"));
        }
    }
}
