//! Finds a job's processes, and asks those that are running.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use gpuprof_record::file::Reader;
use gpuprof_record::requests::{Asking, Question, Reply};
use gpuprof_record::running::{self, Role};
use gpuprof_record::{Process, Record, folder};

const PAUSE: Duration = Duration::from_millis(50);

pub struct Member {
    pub file: PathBuf,
    pub info: Process,
    /// `None` if it has ended.
    pub role: Option<Role>,
}

pub struct Job {
    pub folder: PathBuf,
    /// By rank, host and start.
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Answer(Vec<u8>),
    /// It completes "rank 3 …".
    Refusal(String),
    /// It ended before it answered.
    Ended,
    Silent,
}

/// How long processes get.
#[derive(Clone, Copy)]
pub struct Limits {
    /// To take the question up.
    pub taking: Duration,
    pub answering: Duration,
}

impl Job {
    pub fn find(path: &Path) -> anyhow::Result<Self> {
        let files = folder::process_files(path)
            .with_context(|| format!("cannot open the profile {}", path.display()))?;
        ensure!(
            folder::is_profile(path),
            "{} is not a gpuprof profile; name the folder that `gpuprof record` made",
            path.display()
        );
        let roles = running::roles(files.iter().map(PathBuf::as_path));
        let member = |(file, role): (PathBuf, _)| {
            let first = Reader::new(folder::open_inside(&file).ok()?).ok()?.next();
            match first?.ok()? {
                Record::Process(info) => Some(Member { file, info, role }),
                _ => None,
            }
        };
        let mut members: Vec<_> = files.into_iter().zip(roles).filter_map(member).collect();
        members.sort_by_key(|Member { info, .. }| {
            (
                info.rank.is_none(),
                info.rank,
                info.host.clone(),
                info.start_ns,
            )
        });
        let folder = path.into();
        Ok(Self { folder, members })
    }

    pub fn is_running(&self) -> bool {
        self.members.iter().any(|member| member.role.is_some())
            || running::has_launcher(&self.folder)
    }

    /// Words an error of the folder of requests.
    pub fn cannot_ask(&self, error: std::io::Error) -> anyhow::Error {
        let folder = self.folder.display();
        match error.kind() {
            ErrorKind::PermissionDenied => {
                anyhow!("only the user who runs the job in {folder} can ask it; run this as them")
            }
            _ => anyhow!("cannot ask the job in {folder}: {error}"),
        }
    }

    /// An outcome for each of `members`. Once `should_end` says so, a capture is cut short.
    pub fn ask(
        &self,
        question: Question,
        members: &[&Member],
        mut limits: Limits,
        should_end: impl Fn() -> Option<Duration>,
    ) -> anyhow::Result<Vec<Outcome>> {
        let files = members.iter().map(|member| member.file.as_path());
        let asking =
            Asking::post(&self.folder, question, files).map_err(|error| self.cannot_ask(error))?;
        let (started, mut outcomes) = (Instant::now(), vec![None; members.len()]);
        while outcomes.contains(&None) {
            std::thread::sleep(PAUSE);
            let (waited, grace) = (started.elapsed(), should_end());
            if let Some(grace) = grace {
                limits.answering = limits.answering.min(waited + grace);
            }
            let open = outcomes.iter_mut().zip(members).filter(|it| it.0.is_none());
            for (outcome, Member { file, .. }) in open {
                // Before the reply, since a process may answer and then end.
                let has_ended = running::has_ended(file);
                *outcome = match asking.reply(file) {
                    Reply::Answer(bytes) => Some(Outcome::Answer(bytes)),
                    Reply::Refusal(why) => Some(Outcome::Refusal(why)),
                    _ if has_ended => Some(Outcome::Ended),
                    Reply::NotTaken if waited > limits.taking => Some(Outcome::Silent),
                    _ if waited > limits.answering => Some(Outcome::Silent),
                    Reply::Working if grace.is_some() => {
                        asking.cut_short(file);
                        None
                    }
                    _ => None,
                };
            }
        }
        Ok(outcomes.into_iter().flatten().collect())
    }
}

impl Member {
    /// `rank 3`, or else `pid 41`.
    pub fn label(&self) -> String {
        match self.info.rank {
            Some(rank) => format!("rank {rank}"),
            None => format!("pid {}", self.info.pid),
        }
    }
}
