//! Finds `torch.profiler` traces, and imports them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gpuprof_terms::sum::total;
use gpuprof_trace::{Error, Imported};
use rayon::prelude::*;

use super::progress::{Counted, Progress};
use super::request::LoadError;

/// Traces with more JSON than this are imported one at a time, so that their memory does not add up.
const SIDE_BY_SIDE_BYTES: u64 = 256 << 20;
/// About how much smaller gzip makes a trace.
const PACKING: u64 = 20;

#[derive(Default)]
pub struct Traces {
    pub imported: Vec<(PathBuf, Imported)>,
    /// Files of a folder that are traces but cannot be read, and why.
    pub unreadable: Vec<(PathBuf, String)>,
    /// Those that are no traces.
    pub foreign: Vec<PathBuf>,
}

impl Traces {
    /// `path` is a trace, which may be a pipe, or a folder that is no profile.
    pub fn add(&mut self, path: &Path, progress: &Progress) -> Result<(), LoadError> {
        let cannot_open = |error| LoadError::Folder {
            folder: path.to_owned(),
            error,
        };
        let is_folder = path.metadata().map_err(cannot_open)?.is_dir();
        let files = match is_folder {
            true => json_files(path).map_err(cannot_open)?,
            false => vec![path.to_owned()],
        };
        progress.set(true, 0, total(files.iter().filter_map(|it| bytes(it))));
        let import = |file: &PathBuf| {
            let input = Counted(File::open(file)?, progress);
            gpuprof_trace::import(input, bytes(file), rank_in_name(file))
        };
        let results: Vec<_> = match files.iter().any(|file| is_large(file)) {
            true => files.iter().map(import).collect(),
            false => files.par_iter().map(import).collect(),
        };
        let (before, mut unreadable) = (self.imported.len(), Vec::new());
        for (file, result) in files.into_iter().zip(results) {
            match result {
                Ok(imported) => self.imported.push((file, imported)),
                Err(Error::Foreign(_)) if is_folder => self.foreign.push(file),
                Err(Error::Foreign(reason)) => return Err(LoadError::NotATrace { file, reason }),
                Err(error) => unreadable.push((file, error.to_string())),
            }
        }
        if self.imported.len() == before {
            return Err(match unreadable.into_iter().next() {
                Some((file, reason)) => LoadError::Unreadable { file, reason },
                None => LoadError::NotAProfile(path.to_owned()),
            });
        }
        self.unreadable.extend(unreadable);
        Ok(())
    }
}

fn json_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let name = file_name(file);
        (name.ends_with(".json") || name.ends_with(".json.gz")) && file.is_file()
    });
    files.sort();
    Ok(files)
}

fn file_name(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default();
    name.to_string_lossy().to_lowercase()
}

fn bytes(file: &Path) -> Option<u64> {
    let metadata = file.metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}

fn is_large(file: &Path) -> bool {
    let packing = if file_name(file).ends_with(".gz") {
        PACKING
    } else {
        1
    };
    bytes(file).is_some_and(|bytes| bytes > SIDE_BY_SIDE_BYTES / packing)
}

/// Of `rank3.json` or `trace-rank-3.pt.trace.json`.
fn rank_in_name(file: &Path) -> Option<u32> {
    let name = file_name(file);
    let (_, rest) = name.rsplit_once("rank")?;
    let mut numbers = (rest.trim_start_matches(['-', '_'])).split(|it: char| !it.is_ascii_digit());
    numbers.next()?.parse().ok()
}
