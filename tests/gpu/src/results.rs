//! Verdicts and the archive, written as they come: a run that is cut short keeps what it had.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};

/// The folder of what was learnt about the machine.
pub const SURVEY: &str = "machine";
const LOG: &str = "results.txt";

pub enum Verdict {
    Passed,
    Failed(String),
    Skipped(String),
}

/// A gzip file that is whole after each flush, which ends one of its members.
struct Members(GzEncoder<File>);

impl Write for Members {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.try_finish()?;
        self.0 = GzEncoder::new(self.0.get_ref().try_clone()?, Compression::fast());
        Ok(())
    }
}

pub struct Results {
    folder: PathBuf,
    log: File,
    archive_path: PathBuf,
    archive: tar::Builder<Members>,
    passed: u32,
    failed: u32,
    skipped: u32,
}

impl Results {
    /// Overwrites nothing.
    pub fn create(folder: Option<&Path>) -> Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_secs();
        let default =
            std::env::temp_dir().join(format!("gpuprof-gpu-tests-{now}-{}", std::process::id()));
        // Collecting drops a closing slash, which would put the archive inside.
        let folder: PathBuf = std::path::absolute(folder.unwrap_or(&default))?
            .components()
            .collect();
        let archive_path = folder.with_added_extension("tar.gz");
        let refusal = |path: &Path| {
            format!(
                "cannot create {}; name a new folder with --output",
                path.display()
            )
        };
        fs::create_dir(&folder).with_context(|| refusal(&folder))?;
        let file = File::create_new(&archive_path).with_context(|| refusal(&archive_path))?;
        let mut archive = tar::Builder::new(Members(GzEncoder::new(file, Compression::fast())));
        archive.follow_symlinks(false);
        Ok(Self {
            log: File::create(folder.join(LOG))?,
            folder,
            archive_path,
            archive,
            passed: 0,
            failed: 0,
            skipped: 0,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The tests go on if nobody reads stdout any more, as when a connection drops.
    pub fn say(&mut self, line: impl Display) -> Result<()> {
        writeln!(io::stdout(), "{line}").ok();
        Ok(writeln!(self.log, "{line}")?)
    }

    pub fn introduce(&mut self) -> Result<()> {
        self.say(format!("Profiles and logs: {}", self.folder.display()))?;
        self.say(format!(
            "For a bug report, attach: {}",
            self.archive_path.display()
        ))?;
        self.archive(Some(SURVEY))
    }

    pub fn add(&mut self, name: &str, verdict: Verdict, took: Duration) -> Result<()> {
        let (count, word, why) = match verdict {
            Verdict::Passed => (&mut self.passed, "passed", String::new()),
            Verdict::Failed(why) => (&mut self.failed, "FAILED", format!(": {why}")),
            Verdict::Skipped(why) => (&mut self.skipped, "skipped", format!(": {why}")),
        };
        *count += 1;
        self.say(format!("{word:8}{name} ({} s){why}", took.as_secs()))?;
        self.archive(Some(name))
    }

    /// Whether nothing failed.
    pub fn finish(mut self) -> Result<bool> {
        let Self {
            passed,
            failed,
            skipped,
            ..
        } = self;
        self.say(format!(
            "{passed} passed, {failed} failed, {skipped} skipped"
        ))?;
        self.archive(None)?;
        self.archive.into_inner()?.0.finish()?;
        Ok(failed == 0)
    }

    /// Adds a test's folder, if it has one, and the log again: on unpacking, the last copy wins.
    fn archive(&mut self, test: Option<&str>) -> Result<()> {
        let top = Path::new("gpuprof-gpu-tests");
        let mut append = || {
            if let Some(test) = test.filter(|test| self.folder.join(test).is_dir()) {
                self.archive
                    .append_dir_all(top.join(test), self.folder.join(test))?;
            }
            self.archive
                .append_path_with_name(self.folder.join(LOG), top.join(LOG))?;
            self.archive.get_mut().flush()
        };
        append().with_context(|| format!("cannot write {}", self.archive_path.display()))
    }
}
