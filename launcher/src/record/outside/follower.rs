//! The thread that follows the launcher's child from one exec to the next.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, absolute};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use gpuprof_handover::Receiver;
use gpuprof_process::threads::{self, Descriptors};
use gpuprof_process::{Aside, clock};
use gpuprof_record::job::Job;
use gpuprof_record::options::Options;
use gpuprof_record::wire::LAUNCHER_VARIABLE;
use gpuprof_stacks::MapsFile;
use tempfile::TempPath;

use super::chapter::{self, REST};
use super::setting::Setting;

pub struct Follower {
    setting: Arc<Setting>,
    /// Only its owner may open it.
    shared_file: Option<TempPath>,
    start_ns: u64,
}

/// Dropped once the child has been waited for, it finishes the child's files.
pub struct Watching {
    follower: Follower,
    thread: Option<threads::Handle>,
}

impl Follower {
    /// Prepares `command`, which is to be spawned next. Its files go to `folder`.
    pub fn new(command: &mut Command, folder: &Path, options: &Options, job: &Job) -> Self {
        let folder = absolute(folder).unwrap_or_else(|_| folder.into());
        let made = make_mailbox(&std::env::temp_dir()).or_else(|_| make_mailbox(&folder));
        let (mailbox, shared_file) = match made {
            Ok((mailbox, path)) => (Ok(mailbox), Some(path)),
            Err(error) => (Err(error), None),
        };
        let path: OsString = shared_file.as_deref().unwrap_or("".as_ref()).into();
        command.env(gpuprof_handover::VARIABLE, path);
        command.env(LAUNCHER_VARIABLE, std::process::id().to_string());
        if let Ok(mailbox) = mailbox.as_ref().map(Arc::clone) {
            let admit = move || {
                mailbox.admit_this_process();
                Ok(())
            };
            // SAFETY: `admit` is async-signal-safe.
            unsafe { command.pre_exec(admit) };
        }
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let setting = Arc::new(Setting {
            folder,
            options: options.clone(),
            job: job.clone(),
            command: words.map(Into::into).collect(),
            outbox: Box::leak(Box::default()),
            mailbox,
            has_ended: false.into(),
        });
        Self {
            setting,
            shared_file,
            start_ns: clock::now_ns(),
        }
    }

    /// Call it as soon as the child has been spawned.
    pub fn follow(self, pid: u32) -> Watching {
        let (setting, start_ns) = (self.setting.clone(), self.start_ns);
        // Here, while the child is most likely to be running its first program still.
        let maps = MapsFile::open(pid);
        let body = move |aside| follow(aside, &setting, pid, maps, start_ns);
        Watching {
            thread: threads::spawn("outside", Descriptors::Shared, body).ok(),
            follower: self,
        }
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        self.follower.setting.has_ended.store(true, Release);
        if let Some(thread) = self.thread.take() {
            thread.unpark();
            thread.join();
        }
        self.follower.shared_file.take();
    }
}

fn make_mailbox(folder: &Path) -> io::Result<(Arc<Receiver>, TempPath)> {
    let mut builder = tempfile::Builder::new();
    let file = builder
        .prefix("gpuprof-handover-")
        .tempfile_in(absolute(folder)?)?;
    Ok((
        Arc::new(Receiver::create(file.as_file())?),
        file.into_temp_path(),
    ))
}

fn follow(aside: Aside, setting: &Setting, pid: u32, maps: MapsFile, start_ns: u64) {
    let mut unread = VecDeque::new();
    let mut start_ns = chapter::record(aside, setting, pid, maps, start_ns, &mut unread);
    loop {
        // Once the child has been waited for, its pid may be another's.
        let has_ended = setting.has_ended.load(Acquire);
        let maps = if has_ended {
            MapsFile::Gone
        } else {
            MapsFile::open(pid)
        };
        unread.extend(setting.mailbox.iter().flat_map(|it| it.receive()));
        if !matches!(maps, MapsFile::Gone) || !unread.is_empty() {
            start_ns = chapter::record(aside, setting, pid, maps, start_ns, &mut unread);
        } else if has_ended {
            return;
        } else {
            std::thread::park_timeout(REST);
        }
    }
}
