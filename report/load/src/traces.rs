//! Finds `torch.profiler` traces, and imports them.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gpuprof_terms::sum::total;
use gpuprof_trace::{Error, Imported};
use rayon::prelude::*;

use super::progress::{Counted, Progress};
use super::request::LoadError;

/// At most this much JSON is imported at once, so that memory does not grow with the number of cores.
const SIDE_BY_SIDE_BYTES: u64 = 2 << 30;
/// About how much smaller packing makes a trace.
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
        let largest = files.iter().map(|file| json_bytes(file)).max();
        let at_once = (SIDE_BY_SIDE_BYTES / largest.unwrap_or(0).max(1)).max(1) as usize;
        let side_by_side = |files: &[PathBuf]| files.par_iter().map(import).collect::<Vec<_>>();
        let results: Vec<_> = files.chunks(at_once).flat_map(side_by_side).collect();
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
        let endings = [".json", ".json.gz", ".json.zst"];
        // macOS leaves a `._` file beside each one that it copies.
        endings.iter().any(|it| name.ends_with(it)) && !name.starts_with("._") && file.is_file()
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

/// An estimate.
fn json_bytes(file: &Path) -> u64 {
    let packing = match file_name(file).ends_with(".json") {
        true => 1,
        false => PACKING,
    };
    bytes(file).unwrap_or(0).saturating_mul(packing)
}

/// Of `rank3.json` or `trace-rank-3.pt.trace.json`.
fn rank_in_name(file: &Path) -> Option<u32> {
    let name = file_name(file);
    let (_, rest) = name.rsplit_once("rank")?;
    let mut numbers = (rest.trim_start_matches(['-', '_'])).split(|it: char| !it.is_ascii_digit());
    numbers.next()?.parse().ok()
}
