//! How a command asks a job's processes for something: through the profile's folder, which reaches
//! other hosts and needs no port or signal.
//!
//! ```text
//! requests/                         only the job's owner may enter
//! requests/window-N                 the last capture was number N
//! requests/QUESTION/NAME.asked      addressed to the process of NAME.frames, which renames it to
//! requests/QUESTION/NAME.taken      and removes it once it has written
//! requests/QUESTION/NAME.answer     or NAME.refusal
//! ```

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{folder, job};

const FOLDER: &str = "requests";
const ANSWER_BYTES: u64 = 64 << 20;
/// What a killed command left behind is removed this long after it should have ended.
const LITTER_AGE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// Record for this long, and answer when all of it is in the file.
    Capture {
        window: u32,
        duration: Duration,
    },
    Status,
}

impl Question {
    fn name(self) -> String {
        match self {
            Self::Capture { window, duration } => {
                format!("capture-{window}-{}", duration.as_micros())
            }
            Self::Status => format!("status-{}", job::unique_id()),
        }
    }

    fn parse(name: &str) -> Option<Self> {
        match name.split_once('-')? {
            ("status", _) => Some(Self::Status),
            ("capture", rest) => {
                let (window, micros) = rest.split_once('-')?;
                Some(Self::Capture {
                    window: window.parse().ok()?,
                    duration: Duration::from_micros(micros.parse().ok()?),
                })
            }
            _ => None,
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let (names, folder) = (folder::names_in(folder), folder.to_owned());
    (names.into_iter().flatten()).map(move |name| (name.clone(), folder.join(name)))
}

fn questions(folder: &Path) -> impl Iterator<Item = (Question, PathBuf)> + use<> {
    entries(folder).filter_map(|(name, path)| Some((Question::parse(&name)?, path)))
}

fn slip(question: &Path, process_file: &Path, stage: &str) -> PathBuf {
    (question.join(process_file.file_name().unwrap_or_default())).with_extension(stage)
}

fn owner(path: &Path) -> io::Result<u32> {
    Ok(path.symlink_metadata()?.uid())
}

/// A process's side.
pub struct Mailbox {
    folder: PathBuf,
    process_file: PathBuf,
}

impl Mailbox {
    pub fn open(process_file: &Path) -> Self {
        let folder = process_file.with_file_name(FOLDER);
        // Where this fails nothing can be asked, and the command says so.
        DirBuilder::new().mode(0o700).create(&folder).ok();
        let process_file = process_file.into();
        Self {
            folder,
            process_file,
        }
    }

    /// What has been asked since the last look. With nothing asked, that is one listing of a folder.
    pub fn take(&self) -> Vec<Ticket> {
        let take = |(question, path): (Question, PathBuf)| {
            let [asked, taken] = ["asked", "taken"].map(|it| slip(&path, &self.process_file, it));
            let asker = owner(&asked).ok()?;
            // By the file's owner and not our user id, which a file server may map to another.
            let is_owners = |path| owner(path).is_ok_and(|owner| owner == asker);
            (is_owners(&self.process_file) && is_owners(&path)).then_some(())?;
            fs::rename(asked, &taken).ok()?;
            Some(Ticket { question, taken })
        };
        questions(&self.folder).filter_map(take).collect()
    }
}

/// A question that a process has taken up.
pub struct Ticket {
    pub question: Question,
    taken: PathBuf,
}

impl Ticket {
    pub fn is_withdrawn(&self) -> bool {
        (self.taken.try_exists()).is_ok_and(|exists| !exists)
    }

    pub fn answer(self, bytes: &[u8]) {
        self.reply("answer", bytes);
    }

    /// `why` completes "rank 3 …".
    pub fn refuse(self, why: &str) {
        self.reply("refusal", why.as_bytes());
    }

    fn reply(self, stage: &str, bytes: &[u8]) {
        folder::write_atomically(&self.taken.with_extension(stage), bytes).ok();
        fs::remove_file(self.taken).ok();
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    NotTaken,
    Working,
    Answer(Vec<u8>),
    Refusal(String),
}

/// A command's side. Dropping it withdraws the question and removes the answers.
pub struct Asking(PathBuf);

impl Asking {
    /// Fails with `PermissionDenied` for anyone but the job's owner.
    pub fn post<'a>(
        profile: &Path,
        question: Question,
        process_files: impl IntoIterator<Item = &'a Path>,
    ) -> io::Result<Self> {
        let folder = profile.join(FOLDER);
        remove_litter(&folder);
        let path = folder.join(question.name());
        fs::create_dir(&path)?;
        let asking = Self(path);
        if owner(&asking.0)? != owner(&folder)? {
            return Err(ErrorKind::PermissionDenied.into());
        }
        for file in process_files {
            File::create_new(slip(&asking.0, file, "asked"))?;
        }
        Ok(asking)
    }

    pub fn reply(&self, process_file: &Path) -> Reply {
        let at = |stage| slip(&self.0, process_file, stage);
        let read = |stage| {
            let (file, mut bytes) = (folder::open_inside(&at(stage)).ok()?, Vec::new());
            file.take(ANSWER_BYTES).read_to_end(&mut bytes).ok()?;
            Some(bytes)
        };
        // Opening the folder makes an NFS client look again for names that it found missing.
        drop(File::open(&self.0));
        if let Some(bytes) = read("answer") {
            Reply::Answer(bytes)
        } else if let Some(why) = read("refusal") {
            Reply::Refusal(String::from_utf8_lossy(&why).into())
        } else if at("asked").exists() {
            Reply::NotTaken
        } else {
            Reply::Working
        }
    }

    /// Ends a capture early. The process still answers.
    pub fn cut_short(&self, process_file: &Path) {
        fs::remove_file(slip(&self.0, process_file, "taken")).ok();
    }
}

impl Drop for Asking {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}

fn remove_litter(folder: &Path) {
    for (question, path) in questions(folder) {
        let limit = match question {
            Question::Capture { duration, .. } => duration.saturating_add(LITTER_AGE),
            Question::Status => LITTER_AGE,
        };
        let changed = path.symlink_metadata().and_then(|it| it.modified());
        if changed.is_ok_and(|changed| changed.elapsed().is_ok_and(|age| age > limit)) {
            fs::remove_dir_all(path).ok();
        }
    }
}

/// Takes the number of the next capture, counted from 1.
pub fn next_window(profile: &Path) -> io::Result<u32> {
    let folder = profile.join(FOLDER);
    let number = |name: &str| name.strip_prefix("window-")?.parse::<u32>().ok();
    let last = entries(&folder).filter_map(|(name, _)| number(&name)).max();
    let (last, path) = (last.unwrap_or(0), |n| folder.join(format!("window-{n}")));
    File::create_new(path(last.saturating_add(1)))?;
    fs::remove_file(path(last)).ok();
    Ok(last + 1)
}
