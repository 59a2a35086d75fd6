//! Runs one test's commands under a time limit, and keeps their output.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fmt};

use anyhow::{Context, Result, bail};

use crate::report::Report;

const LIMIT_S: &str = "180";

/// The error of a test that cannot run here.
#[derive(Debug)]
pub struct Skipped(pub &'static str);

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Skipped {}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub struct Rig {
    /// The packed folder.
    programs: PathBuf,
    /// The working folder of this test's commands.
    folder: PathBuf,
    commands_run: Cell<u32>,
}

impl Rig {
    pub fn new(folder: PathBuf) -> Result<Self> {
        fs::create_dir(&folder)?;
        let programs = env::current_exe()?
            .parent()
            .context("the executable has no folder")?
            .to_owned();
        Ok(Self {
            programs,
            folder,
            commands_run: Cell::new(0),
        })
    }

    /// The path of a packed file.
    pub fn packed(&self, name: &str) -> String {
        self.programs.join(name).to_string_lossy().into_owned()
    }

    /// Runs a command with the packed programs first on its path. A hang is an error.
    pub fn try_run(&self, words: &[&str]) -> Result<Output> {
        let log = self.folder.join(
            self.commands_run
                .replace(self.commands_run.get() + 1)
                .to_string(),
        );
        let (stdout, stderr) = (log.with_extension("out"), log.with_extension("err"));
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(
            [self.programs.clone()]
                .into_iter()
                .chain(env::split_paths(&inherited)),
        )?;
        // Files, not pipes: a process left behind would hold a pipe open.
        let status = Command::new("timeout")
            .args(["-k", "10", LIMIT_S])
            .args(words)
            .current_dir(&self.folder)
            .env("PATH", path)
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .status()
            .context("cannot run `timeout`")?;
        if matches!(status.code(), None | Some(124 | 137)) {
            bail!("`{}` hung for {LIMIT_S} s, or was killed", words.join(" "));
        }
        let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Output {
            code: status.code(),
            stdout: text(stdout)?,
            stderr: text(stderr)?,
        })
    }

    pub fn run(&self, words: &[&str]) -> Result<Output> {
        let output = self.try_run(words)?;
        if let Some(code @ 1..) = output.code {
            bail!(
                "`{}` exited with {code}:\n{}",
                words.join(" "),
                output.stderr
            );
        }
        Ok(output)
    }

    /// Skips the test unless this command succeeds.
    pub fn require(&self, words: &[&str], why: &'static str) -> Result<()> {
        if self.try_run(words)?.code == Some(0) {
            Ok(())
        } else {
            Err(Skipped(why).into())
        }
    }

    /// Records into the folder `profile`. `words` are options, `--`, and the program.
    pub fn record(&self, profile: &str, words: &[&str]) -> Result<Output> {
        // The samples leave their neutral path in place if the packed folder's is not plain ASCII.
        let sources = format!("/gpuprof/samples={}", self.programs.display());
        self.run(
            &[
                &["gpuprof", "record", "-o", profile, "--source-map", &sources],
                words,
            ]
            .concat(),
        )
    }

    pub fn report(&self, profile: &str) -> Result<Report> {
        let json = self
            .run(&["gpuprof", "report", profile, "--all", "--format", "json"])?
            .stdout;
        serde_json::from_str(&json).context("the JSON report breaks its contract")
    }

    /// Records, and checks the report. A failure comes with the report's notes, which often say why.
    pub fn check(&self, words: &[&str], check: impl FnOnce(&Report) -> Result<()>) -> Result<()> {
        self.record("profile", words)?;
        let report = self.report("profile")?;
        crate::checks::complete(&report)
            .and_then(|()| check(&report))
            .map_err(|error| {
                let notes = report
                    .notes
                    .iter()
                    .map(|note| format!("\n          {}: {}", note.code, note.message));
                anyhow::anyhow!("{error:#}{}", notes.collect::<String>())
            })
    }
}
