//! The sidecar of a process file: what was looked up for it outside the program.
//!
//! It has the format of a process file, with [`Resolved`] entries, and is replaced as a whole.

use std::path::{Path, PathBuf};

use bincode::{Decode, Encode};

use crate::ImageId;
use crate::blob::BlobId;
use crate::file::{Entry, Reader, Skipped};
use crate::folder;

pub fn sidecar_of(process_file: &Path) -> PathBuf {
    process_file.with_extension("resolved")
}

/// What a later gpuprof has put in the sidecar, and this one cannot read.
pub fn skipped_in_sidecar(process_file: &Path) -> Skipped {
    let file = folder::open_inside(&sidecar_of(process_file)).ok();
    let entries = file.and_then(|file| Reader::<_, Resolved>::new(file).ok());
    entries.map_or_else(Skipped::default, |mut entries| {
        entries.by_ref().for_each(drop);
        entries.skipped()
    })
}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Resolved {
    /// First in the file: how long the process file was when this was made.
    Covers {
        file_bytes: u64,
    },
    /// `path` is spelt as the line table or the frame spells it.
    Source {
        path: String,
        state: SourceState,
    },
    Image {
        image: ImageId,
        state: ImageState,
    },
    /// The functions at an address: the one that was called first, then those inlined into it.
    Address {
        image: ImageId,
        address: u64,
        frames: Vec<Symbol>,
    },
}

impl Entry for Resolved {}

#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub enum SourceState {
    Saved(BlobId),
    /// Saved, but the file was changed after the code was built from it.
    Stale(BlobId),
    Missing {
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum ImageState {
    /// Functions, files and lines.
    DebugInfo,
    /// Functions alone.
    Symbols,
    /// Exported functions at most.
    Stripped,
    /// The file is no longer the one that ran.
    Rebuilt,
    Missing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Encode, Decode)]
pub struct Symbol {
    /// Demangled.
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}
