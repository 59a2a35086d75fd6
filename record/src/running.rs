//! Tells a process that is still running from one that was killed.
//!
//! A running process keeps `NAME.running` beside its file, under a lock that the kernel frees when
//! it dies. Unlike a pid, that holds across containers, and a copy of the folder does not carry it.
//! Where a file system does not show one host's locks to another, the tally's time stands in: it
//! moves for as long as the process runs.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{FlockType, fcntl_getlk};

use crate::file::Reader;
use crate::{Record, folder, job};

const EXTENSION: &str = "running";
/// Three of a process's flushes.
const HEARTBEAT: Duration = Duration::from_millis(1200);
/// A file that has not changed for this long is not watched. It allows for clocks that disagree.
const STALE: Duration = Duration::from_secs(600);

/// What a running process is doing for the profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is gpuprof's launcher, and has no file.
    Launcher,
    /// It has not started CUDA, so it has no thread of ours to answer requests.
    BeforeCuda,
    Recording,
    /// Under `--capture request`.
    OnRequest,
}

const WORDS: [(Role, &str); 4] = [
    (Role::Launcher, "launcher"),
    (Role::BeforeCuda, "before-cuda"),
    (Role::Recording, "recording"),
    (Role::OnRequest, "on-request"),
];

/// The lock belongs to the descriptor table of the thread that made this. Dropping it says that the
/// process has ended.
pub struct Mark {
    path: PathBuf,
    file: File,
}

impl Mark {
    /// Make it before the process file, so that no reader finds that file without it.
    pub fn beside(process_file: &Path, role: Role) -> io::Result<Self> {
        let path = process_file.with_extension(EXTENSION);
        let mut mark = Self {
            file: File::create_new(&path)?,
            path,
        };
        let seen_from = match fcntl_lock(&mark.file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => job::boot_id(),
            Err(_) => "nowhere".into(),
        };
        let word = WORDS.iter().find(|word| word.0 == role).map(|word| word.1);
        writeln!(mark.file, "{} {seen_from}", word.unwrap_or_default())?;
        Ok(mark)
    }

    pub fn of_launcher(folder: &Path) -> io::Result<Self> {
        let name = format!("launcher-{}.{EXTENSION}", job::unique_id());
        Self::beside(&folder.join(name), Role::Launcher)
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

/// The role in a mark, and whether its process runs, if the lock can tell.
fn read_mark(process_file: &Path) -> Option<(Role, Option<bool>)> {
    let file = folder::open_inside(&process_file.with_extension(EXTENSION)).ok()?;
    let text = io::read_to_string((&file).take(256)).ok()?;
    let (word, seen_from) = text.trim_end().split_once(' ')?;
    let role = WORDS.iter().find(|known| known.1 == word)?.0;
    let runs = match fcntl_getlk(&file, &FlockType::ReadLock.into()) {
        Ok(Some(_)) => Some(true),
        Ok(None) if seen_from == job::boot_id() => Some(false),
        _ => None,
    };
    Some((role, runs))
}

fn heartbeat(process_file: &Path) -> Option<u64> {
    let file = folder::open_inside(process_file).ok()?;
    let changed = file.metadata().ok()?.modified().ok()?;
    let age = SystemTime::now().duration_since(changed);
    let tally = Reader::<_, Record>::new(file).ok()?.tally();
    (age.unwrap_or_default() < STALE).then(|| tally.unwrap_or_default().time_ns)
}

/// For each process file, the role of its process if that is running. Where locks cannot tell, this
/// takes about a second in all.
pub fn roles<'a>(process_files: impl IntoIterator<Item = &'a Path>) -> Vec<Option<Role>> {
    let (mut roles, mut doubtful) = (Vec::new(), Vec::new());
    for (place, file) in process_files.into_iter().enumerate() {
        let mark = read_mark(file);
        roles.push(mark.and_then(|(role, runs)| (runs == Some(true)).then_some(role)));
        if let Some((role, None)) = mark {
            doubtful.extend(heartbeat(file).map(|time_ns| (place, file, role, time_ns)));
        }
    }
    if !doubtful.is_empty() {
        std::thread::sleep(HEARTBEAT);
    }
    for (place, file, role, before_ns) in doubtful {
        roles[place] = heartbeat(file).and_then(|time_ns| (time_ns != before_ns).then_some(role));
    }
    roles
}

/// Whether a process is known to be over. This never waits.
pub fn has_ended(process_file: &Path) -> bool {
    read_mark(process_file).is_none_or(|(_, runs)| runs == Some(false))
}

/// Whether a launcher is waiting for its program, which may have no file yet.
pub fn has_launcher(folder: &Path) -> bool {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten();
    (paths.map(|entry| entry.path()))
        .filter(|path| path.extension().is_some_and(|it| it == EXTENSION))
        .any(|path| read_mark(&path) == Some((Role::Launcher, Some(true))))
}
