//! Keeps cubins until they are sampled.
//!
//! CUPTI shows a cubin only as it is loaded, and PyTorch loads about 100 MB of them, most never
//! sampled. So they wait in a nameless temporary file, and only sampled ones reach the profile.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use gpuprof_record::{CubinCrc, Notice, Record, blob};
use rustc_hash::FxHashMap;

use crate::descriptor::Checked;
use crate::frames::Frames;
use crate::setup::Setup;

/// The first cubins stay in memory, so most programs need no temporary file.
const MEMORY_BYTES: usize = 4 << 20;

enum Kept {
    InMemory(Vec<u8>),
    InFile { offset: u64, bytes: usize },
    Lost(io::Error),
}

#[derive(Default)]
pub struct Spool {
    unsaved: FxHashMap<CubinCrc, Kept>,
    memory_bytes: usize,
    file: Option<Checked<File>>,
    file_bytes: u64,
}

impl Spool {
    pub fn keep(&mut self, crc: CubinCrc, cubin: Vec<u8>) {
        if cubin.is_empty() {
            return;
        }
        let kept = if self.memory_bytes + cubin.len() <= MEMORY_BYTES {
            self.memory_bytes += cubin.len();
            Kept::InMemory(cubin)
        } else {
            self.append(&cubin).unwrap_or_else(Kept::Lost)
        };
        self.unsaved.insert(crc, kept);
    }

    fn append(&mut self, cubin: &[u8]) -> io::Result<Kept> {
        if self.file.is_none() {
            self.file = Some(Checked::new(tempfile::tempfile()?));
        }
        let offset = self.file_bytes;
        self.file()?.write_all_at(cubin, offset)?;
        self.file_bytes += cubin.len() as u64;
        Ok(Kept::InFile {
            offset,
            bytes: cubin.len(),
        })
    }

    fn file(&mut self) -> io::Result<&mut File> {
        self.file
            .as_mut()
            .and_then(Checked::get)
            .ok_or_else(|| io::Error::other("the program closed our temporary file"))
    }

    /// Moves a cubin into the profile with the source that NVRTC built it from, the first time that it is asked for.
    pub fn save(&mut self, crc: CubinCrc, setup: &Setup, folder: &Path, frames: &mut Frames) {
        let Some(kept) = self.unsaved.remove(&crc) else {
            return;
        };
        let cubin = match kept {
            Kept::InMemory(cubin) => {
                self.memory_bytes -= cubin.len();
                Ok(cubin)
            }
            Kept::InFile { offset, bytes } => {
                let mut cubin = vec![0; bytes];
                self.file()
                    .and_then(|file| file.read_exact_at(&mut cubin, offset))
                    .map(|()| cubin)
            }
            Kept::Lost(error) => Err(error),
        };
        let store = |cubin: Vec<u8>| {
            let mut records = vec![Record::Cubin {
                crc,
                blob: blob::store(folder, &cubin)?,
            }];
            // The report names a text that is missing, and the lines are worth having without it.
            records.extend(setup.sources.texts_of(&cubin).into_iter().filter_map(
                |(path, text)| {
                    let blob = blob::store(folder, &text).ok()?;
                    Some(Record::SourceText { crc, path, blob })
                },
            ));
            Ok(records)
        };
        match cubin.and_then(store) {
            Ok(records) => records.iter().for_each(|record| frames.push(record)),
            Err(error) => setup.outbox.note(Notice::CubinNotSaved {
                error: error.to_string(),
            }),
        }
    }
}
