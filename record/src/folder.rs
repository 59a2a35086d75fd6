//! The profile folder.
//!
//! ```text
//! job                       the id of the run that owns the folder
//! HOST-PID-STAMP.frames     one per process
//! HOST-PID-STAMP.counts     its launches, counted in shared memory
//! HOST-PID-STAMP.resolved   its source text and symbols, added outside the program
//! HOST-PID-STAMP.running    while it runs
//! requests/                 what commands ask of a running job
//! blobs/HASH                cubins and source text
//! ranks/N                   which launch of rank N this is, so that a rerun cannot mix in
//! ```

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Dir, DirEntry, Mode, OFlags};

use crate::blob::BlobId;
use crate::cache;
use crate::job::Job;
pub use crate::plain_file::{open_inside, write_atomically};

const JOB_FILE: &str = "job";
pub const PROCESS_EXTENSION: &str = "frames";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// This process is the first of its run.
    Created,
    Joined,
    /// The folder holds another run, or other files.
    Taken,
}

/// Makes `path` the folder of this run, unless something else is there. The processes of a run may
/// all call this at once.
pub fn claim(path: &Path, job: &Job) -> io::Result<Claim> {
    if path.exists() && !path.is_dir() {
        return Ok(Claim::Taken);
    }
    fs::create_dir_all(path)?;
    let marker = path.join(JOB_FILE);
    // The marker is the first file made, so it is looked for after the listing.
    if fs::read_dir(path)?.next().is_some() && !marker.exists() {
        return Ok(Claim::Taken);
    }
    let claim = claim_marker(&marker, &job.id)?;
    if claim == Claim::Created {
        fs::create_dir_all(path.join(crate::blob::FOLDER))?;
        remember_as_own(path, &job.id);
    }
    if let (Claim::Created | Claim::Joined, Some(rank), Some(launch)) =
        (claim, job.rank, &job.rank_launch)
    {
        fs::create_dir_all(path.join("ranks"))?;
        if claim_marker(&path.join(format!("ranks/{rank}")), launch)? == Claim::Taken {
            return Ok(Claim::Taken);
        }
    }
    Ok(claim)
}

/// Claims the first of `path`, `path-2`, `path-3` and so on that can be had. The processes of a run
/// all arrive at the same one.
pub fn claim_first_free(path: &Path, job: &Job) -> io::Result<(PathBuf, Claim)> {
    let mut candidate = path.to_owned();
    for number in 2.. {
        match claim(&candidate, job)? {
            Claim::Taken => {
                let mut name = path.components().as_path().as_os_str().to_owned();
                name.push(format!("-{number}"));
                candidate = name.into();
            }
            claim => return Ok((candidate, claim)),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

fn claim_marker(path: &Path, owner: &str) -> io::Result<Claim> {
    match File::create_new(path) {
        Ok(mut file) => return writeln!(file, "{owner}").map(|()| Claim::Created),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        Err(error) => return Err(error),
    }
    // Whoever made it may not have written it yet.
    for _ in 0..200 {
        if let Some(found) = read_marker(path)? {
            return Ok(if found == owner {
                Claim::Joined
            } else {
                Claim::Taken
            });
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(Claim::Taken)
}

fn read_marker(path: &Path) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    open_inside(path)?.take(4096).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes)
        .strip_suffix('\n')
        .map(str::to_owned))
}

/// The name under which the user's cache lists a folder. A copy has another inode, and so another name.
fn receipt(path: &Path, job_id: &str) -> io::Result<String> {
    let inode = path.metadata()?.ino();
    Ok(format!(
        "recorded/{}",
        BlobId::of(format!("{inode} {job_id}").as_bytes())
    ))
}

/// Failing only means that a later report asks before it reads the program's files.
fn remember_as_own(path: &Path, job_id: &str) {
    let remember = |cache: &PathBuf| {
        cache::make_private(cache)?;
        fs::create_dir_all(cache.join("recorded"))?;
        File::create(cache.join(receipt(path, job_id)?))
    };
    cache::candidates()
        .iter()
        .any(|cache| remember(cache).is_ok());
}

/// Whether this user recorded this very folder. Only then may the paths that it names be opened
/// without being asked to: a stranger's profile could name any file.
pub fn is_own(path: &Path) -> bool {
    let Ok(Some(job_id)) = read_marker(&path.join(JOB_FILE)) else {
        return false;
    };
    let listed = |receipt: String| {
        cache::candidates()
            .iter()
            .any(|cache| cache::check_private(cache).is_ok() && cache.join(&receipt).is_file())
    };
    receipt(path, &job_id).is_ok_and(listed)
}

pub fn is_profile(path: &Path) -> bool {
    path.join(JOB_FILE).is_file() && path.join(crate::blob::FOLDER).is_dir()
        || process_files(path).is_ok_and(|files| !files.is_empty())
}

/// The profile directly inside `parent` that was begun last.
pub fn newest(parent: &Path) -> io::Result<Option<PathBuf>> {
    let begun = |path: &PathBuf| {
        path.join(JOB_FILE)
            .metadata()
            .or_else(|_| path.metadata())
            .and_then(|meta| meta.modified())
            .ok()
    };
    let folders = fs::read_dir(parent)?.flatten().map(|entry| entry.path());
    Ok(folders
        .filter(|path| is_profile(path))
        .max_by_key(|path| (begun(path), path.clone())))
}

/// The names in a folder that are text. Unlike the standard library's listing, this does not call
/// `malloc`, whose lock a stuck thread of the program's may hold.
pub fn names_in(path: &Path) -> io::Result<Vec<String>> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let entries = Dir::new(rustix::fs::open(path, flags, Mode::empty())?)?;
    let name = |entry: DirEntry| entry.file_name().to_str().ok().map(String::from);
    let names = entries.map_while(Result::ok).filter_map(name);
    Ok(names.filter(|name| name != "." && name != "..").collect())
}

/// Sorted by name.
pub fn process_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == PROCESS_EXTENSION)
    });
    files.sort();
    Ok(files)
}
