//! Finds the process files to read, by their first records.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gpuprof_model::{Imported, Note, Stretch};
use gpuprof_record::file::Reader;
use gpuprof_record::running::{self, Role};
use gpuprof_record::{Process, Record, folder};
use gpuprof_resolve::{self as resolve, Resolution, Settings};
use gpuprof_terms::format::{counted, name_list, number_list};
use gpuprof_terms::order::Order;
use gpuprof_trace::Contents;
use rayon::prelude::*;

use super::note::note;
use super::progress::Progress;
use super::request::{LoadError, Request};
use super::traces::Traces;

pub struct Found {
    pub path: PathBuf,
    pub bytes: u64,
    pub info: Process,
    pub resolution: Arc<Resolution>,
    /// These two are a trace's.
    pub imported: Option<Imported>,
    contents: Option<Contents>,
    /// If its process is running, as of before its file is read.
    pub role: Option<Role>,
    pub cut: Option<Stretch>,
}

impl Found {
    fn of_trace((path, trace): (PathBuf, gpuprof_trace::Imported)) -> Self {
        Self {
            bytes: trace.file.len() as u64,
            info: trace.process,
            resolution: Arc::new(Resolution::empty(&path)),
            imported: Some(Imported(Arc::new(trace.file))),
            contents: Some(trace.contents),
            role: None,
            cut: None,
            path,
        }
    }

    /// Equal for processes that share a monotonic clock. Containers on one machine differ in host name alone.
    pub fn clock(&self) -> &str {
        if self.info.boot_id.is_empty() {
            &self.info.host
        } else {
            &self.info.boot_id
        }
    }

    fn identity(&self) -> (&str, &str, u64, u32) {
        (
            self.clock(),
            &self.info.host,
            self.info.start_ns,
            self.info.pid,
        )
    }
}

/// Those of one clock are neighbours.
pub fn discover(
    request: &Request,
    progress: &Progress,
) -> Result<(Vec<Found>, Vec<Note>), LoadError> {
    let (mut paths, mut traces) = (Vec::new(), Traces::default());
    for path in &request.folders {
        if !folder::is_profile(path) {
            traces.add(path, progress)?;
            continue;
        }
        let files = folder::process_files(path).map_err(|error| LoadError::Folder {
            folder: path.clone(),
            error,
        })?;
        let settings = Settings {
            source_map: request.source_map.clone(),
            trusted: request.trusted || folder::is_own(path),
        };
        let resolution = resolve::run(path, &settings, &|done, total| {
            progress.set(false, done as u64, total as u64)
        });
        let resolution = Arc::new(resolution.map_err(|error| LoadError::Folder {
            folder: path.clone(),
            error,
        })?);
        paths.extend(files.into_iter().map(|file| (file, resolution.clone())));
    }
    let mut found: Vec<Found> = traces.imported.into_iter().map(Found::of_trace).collect();
    let mut unreadable = traces.unreadable;
    let roles = running::roles(paths.iter().map(|(path, _)| path.as_path()));
    let read = |((path, resolution), role): (&(PathBuf, _), &Option<_>)| {
        read_head(path, resolution, *role)
    };
    let heads: Vec<_> = paths.par_iter().zip(&roles).map(read).collect();
    for (((path, _), role), head) in paths.iter().zip(&roles).zip(heads) {
        match head {
            Ok(file) => found.push(file),
            // It is being begun, or has just been handed over to its process.
            Err(_) if role.is_some() || path.symlink_metadata().is_err() => {}
            Err(reason) => unreadable.push((path.clone(), reason)),
        }
    }
    if found.is_empty() && !unreadable.is_empty() {
        let (file, reason) = unreadable.swap_remove(0);
        return Err(LoadError::Unreadable { file, reason });
    }
    let left_out = |(file, reason): &(PathBuf, String)| {
        note(
            "unreadable_file",
            format!(
                "{} cannot be read ({reason}), so that process is missing from every figure.",
                file.display()
            ),
        )
    };
    let mut notes: Vec<Note> = unreadable.iter().map(left_out).collect();
    if !traces.foreign.is_empty() {
        let files = traces.foreign.iter().map(|file| file.to_string_lossy());
        notes.push(note(
            "not_a_trace",
            format!(
                "What is no torch.profiler trace was left out: {}.",
                name_list(files, 3)
            ),
        ));
    }

    let has_launcher = || request.folders.iter().any(|it| running::has_launcher(it));
    if !found.iter().any(|file| file.role.is_some()) && has_launcher() {
        notes.push(note(
            "still_running",
            "The job is still running. Figures cover what has been saved so far.",
        ));
    }

    // Of two copies of one process's file, the longer is the later.
    found.order_by(|a, b| a.identity().cmp(&b.identity()).then(b.bytes.cmp(&a.bytes)));
    found.dedup_by(|a, b| a.identity() == b.identity());
    if let Some(rank) = request.selection.rank {
        let ranks: BTreeSet<u32> = found.iter().filter_map(|file| file.info.rank).collect();
        if !ranks.contains(&rank) {
            let known = if ranks.is_empty() {
                "it is not of a job with ranks".into()
            } else {
                format!("it has {}", number_list(ranks))
            };
            return Err(LoadError::NoSuchRank { rank, known });
        }
        found.retain(|file| file.info.rank == Some(rank));
    }
    let contents: Vec<Contents> = found.iter().filter_map(|file| file.contents).collect();
    notes.extend(gpuprof_trace::notes(&contents));
    let jobs: BTreeSet<&str> = found.iter().map(|file| file.info.job.as_str()).collect();
    if jobs.len() > 1 {
        let jobs = counted(jobs.len() as u64, "different run");
        notes.push(note("several_jobs", format!("This report adds up {jobs}. Report one folder at a time to keep them apart, or compare two with `gpuprof diff`.")));
    }
    Ok((found, notes))
}

fn read_head(
    path: &Path,
    resolution: &Arc<Resolution>,
    role: Option<Role>,
) -> Result<Found, String> {
    let file = folder::open_inside(path).map_err(|error| error.to_string())?;
    let bytes = file.metadata().map_err(|error| error.to_string())?.len();
    let first = Reader::<_, Record>::new(file).and_then(|mut records| records.next().transpose());
    match first.map_err(|error| error.to_string())? {
        Some(Record::Process(info)) => Ok(Found {
            path: path.to_owned(),
            bytes,
            info,
            resolution: resolution.clone(),
            imported: None,
            contents: None,
            role,
            cut: None,
        }),
        Some(_) => Err("it does not begin by describing its process".into()),
        None => Err("it holds no record".into()),
    }
}
