//! From profile folders to the model.
//!
//! Each process file is streamed once into a [`scan::Scan`], host by host and in parallel. A host's
//! timelines are dropped as soon as its idle time is charged. Then the scans are merged.
#![forbid(unsafe_code)]

mod axis;
mod causes;
mod counters;
mod discover;
mod gpus;
mod idle;
mod kernels;
mod lines;
mod loans;
mod merge;
mod notes;
mod observe;
mod scan;
mod scanner;
mod sidecar;
mod sources;
mod stacks;
pub mod synthetic;
mod tables;

use std::io::Read;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use gpuprof_model::{Note, Profile, Selection};
use rayon::prelude::*;

use discover::Found;
use idle::{GpuBlame, Trace};
use scan::Scan;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot open the profile {}: {error}", folder.display())]
    Folder {
        folder: PathBuf,
        error: std::io::Error,
    },
    #[error("{} is not a gpuprof profile; name the folder that `gpuprof record` made", .0.display())]
    NotAProfile(PathBuf),
    #[error("cannot read {}: {reason}", file.display())]
    Unreadable { file: PathBuf, reason: String },
    #[error("the profile has no rank {rank}; {known}")]
    NoSuchRank { rank: u32, known: String },
    #[error("the profile has no NVTX range named `{name}`; {known}")]
    NoSuchRange { name: String, known: String },
}

/// How far loading has come. Another thread may watch it.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    reading: AtomicBool,
}

impl Progress {
    /// The present step, and the fraction of it that is done.
    pub fn step(&self) -> (&'static str, f64) {
        let step = if self.reading.load(Ordering::Relaxed) {
            "Reading the profile"
        } else {
            "Looking up symbols and source"
        };
        (
            step,
            gpuprof_terms::sum::ratio(
                self.done.load(Ordering::Relaxed),
                self.total.load(Ordering::Relaxed),
            )
            .min(1.0),
        )
    }

    fn set(&self, reading: bool, done: u64, total: u64) {
        self.reading.store(reading, Ordering::Relaxed);
        self.done.store(done, Ordering::Relaxed);
        self.total.store(total, Ordering::Relaxed);
    }
}

struct Counted<'a, R>(R, &'a Progress);

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let bytes = self.0.read(buffer)?;
        self.1.done.fetch_add(bytes as u64, Ordering::Relaxed);
        Ok(bytes)
    }
}

/// The processes that share one clock, and their GPUs.
struct Host<'a> {
    /// Each has its scan at the same position.
    files: &'a [Found],
    scans: Vec<Scan>,
    gpus: Vec<GpuBlame>,
}

/// What to load.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub folders: Vec<PathBuf>,
    pub selection: Selection,
    /// `(from, to)` rules that find moved source files.
    pub source_map: Vec<(String, String)>,
    /// Look up symbols and source even for folders that this user did not record.
    pub trusted: bool,
}

impl Request {
    pub fn folder(folder: impl Into<PathBuf>) -> Self {
        Self {
            folders: vec![folder.into()],
            ..Self::default()
        }
    }
}

/// Completes the folders with host symbols and source text, where that is allowed, and merges them.
pub fn load(request: &Request, progress: &Progress) -> Result<Profile, LoadError> {
    let Request {
        folders, selection, ..
    } = request;
    let (found, mut notes) = discover::discover(request, progress)?;
    progress.set(
        true,
        0,
        gpuprof_terms::sum::total(found.iter().map(|file| file.bytes)),
    );
    let by_host: Vec<&[Found]> = found.chunk_by(|a, b| a.clock() == b.clock()).collect();
    let hosts: Vec<Host> = by_host
        .into_par_iter()
        .map(|files| read_host(files, selection, progress))
        .collect();
    if let Some(name) = &selection.range {
        scan::check_range(name, hosts.iter().flat_map(|host| &host.scans))?;
    }
    let mut profile = merge::merge(&hosts, selection, &mut notes);
    profile.folders = folders.to_vec();
    notes.extend(counters::attribute(&mut profile));
    notes.extend(notes::of_unobserved(&profile));
    notes::finish(&mut profile, notes);
    Ok(profile)
}

fn read_host<'a>(files: &'a [Found], selection: &Selection, progress: &Progress) -> Host<'a> {
    let read = |file| scanner::scan(file, selection.range.as_deref(), progress);
    let (scans, traces): (Vec<Scan>, Vec<Trace>) = files.par_iter().map(read).unzip();
    Host {
        files,
        scans,
        gpus: idle::blame(&traces),
    }
}

fn note(code: &str, message: impl Into<String>) -> Note {
    Note {
        code: code.into(),
        message: message.into(),
    }
}
