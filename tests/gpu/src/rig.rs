//! Runs one test's commands under its time limit, and keeps their output.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt};

use anyhow::{Context, Result, anyhow, ensure};

use crate::gpu::Gpu;
use crate::report::Report;
use crate::{checks, sources};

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
    /// As a shell gives it: 128 and more for a signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The places that all tests share.
pub struct Site {
    /// The folder of this executable and the samples.
    programs: PathBuf,
    results: PathBuf,
    sources: PathBuf,
    /// A `PATH` that begins with the gpuprof under test and the samples.
    path: OsString,
}

impl Site {
    pub fn new(results: &Path) -> Result<Self> {
        let programs = env::current_exe()?.with_file_name("");
        let sources = results.join("sources");
        sources::unpack(&sources)?;
        let gpuprof = env::var_os("GPUPROF_BIN")
            .map(std::path::absolute)
            .transpose()?;
        let ours = gpuprof
            .map(|path| path.with_file_name(""))
            .into_iter()
            .chain([programs.clone()]);
        let inherited = env::var_os("PATH").unwrap_or_default();
        Ok(Self {
            path: env::join_paths(ours.chain(env::split_paths(&inherited)))?,
            results: results.into(),
            programs,
            sources,
        })
    }
}

pub struct Rig<'a> {
    site: &'a Site,
    pub gpu: Gpu,
    /// The working folder of this test's commands.
    folder: PathBuf,
    limit: Duration,
    started: Instant,
    commands_run: Cell<u32>,
}

impl<'a> Rig<'a> {
    pub fn new(site: &'a Site, name: &str, limit: Duration) -> Result<Self> {
        let folder = site.results.join(name);
        fs::create_dir(&folder)?;
        Ok(Self {
            site,
            gpu: Gpu::default(),
            folder,
            limit,
            started: Instant::now(),
            commands_run: Cell::new(0),
        })
    }

    pub fn on(self, gpu: Gpu) -> Self {
        Self { gpu, ..self }
    }

    /// For the outcome of a check that only real hardware can meet.
    pub fn on_gpu(&self, outcome: Result<()>) -> Result<()> {
        if self.gpu.is_standin() {
            Ok(())
        } else {
            outcome
        }
    }

    /// The path of a program that is packed with the tests.
    pub fn program(&self, name: &str) -> String {
        self.site.programs.join(name).display().to_string()
    }

    pub fn source(&self, name: &str) -> String {
        self.site.sources.join(name).display().to_string()
    }

    /// The samples leave their neutral path in place if their source is not where they look.
    pub fn source_map(&self) -> String {
        format!("/gpuprof/samples={}", self.site.sources.display())
    }

    /// Runs a command for as long as the test has left. A hang is an error.
    pub fn try_run(&self, words: &[&str]) -> Result<Output> {
        let log = self.folder.join(
            self.commands_run
                .replace(self.commands_run.get() + 1)
                .to_string(),
        );
        let [command, stdout, stderr] =
            ["command", "out", "err"].map(|kind| log.with_extension(kind));
        fs::write(command, words.join(" ") + "\n")?;
        // To `timeout`, zero means for ever.
        let left_s = self
            .limit
            .saturating_sub(self.started.elapsed())
            .as_secs_f64()
            .max(0.01);
        // Files, not pipes: a process left behind would hold a pipe open.
        let status = Command::new("timeout")
            .args(["-k", "5", &format!("{left_s:.2}")])
            .args(words)
            .current_dir(&self.folder)
            .env("PATH", &self.site.path)
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .status()
            .context("cannot run `timeout`")?;
        let status = status.code().unwrap_or(128 + status.signal().unwrap_or(0));
        ensure!(
            !matches!(status, 124 | 137),
            "`{}` was still running at the test's limit of {} s, or was killed",
            words.join(" "),
            self.limit.as_secs()
        );
        let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Output {
            status,
            stdout: text(stdout)?,
            stderr: text(stderr)?,
        })
    }

    pub fn run(&self, words: &[&str]) -> Result<Output> {
        let output = self.try_run(words)?;
        ensure!(
            output.status == 0,
            "`{}` exited with {}:\n{}",
            words.join(" "),
            output.status,
            output.stderr.trim_end()
        );
        Ok(output)
    }

    /// Skips the test unless this command succeeds.
    pub fn require(&self, words: &[&str], why: &'static str) -> Result<()> {
        if self.try_run(words)?.status == 0 {
            Ok(())
        } else {
            Err(Skipped(why).into())
        }
    }

    /// Records into the folder `profile`. `words` are options, `--`, and the program.
    pub fn record(&self, profile: &str, words: &[&str]) -> Result<Output> {
        self.run(&recording(profile, &self.source_map(), words))
    }

    /// The same, whatever the program's status.
    pub fn try_record(&self, profile: &str, words: &[&str]) -> Result<Output> {
        self.try_run(&recording(profile, &self.source_map(), words))
    }

    pub fn report(&self, profile: &str) -> Result<Report> {
        self.report_of(&[profile])
    }

    /// `words` are a profile and the options that choose a part of it.
    pub fn report_of(&self, words: &[&str]) -> Result<Report> {
        let command = [
            &["gpuprof", "report"],
            words,
            &["--all", "--format", "json"],
        ]
        .concat();
        parse(&self.run(&command)?.stdout)
    }

    /// One that a command has written into the test's folder.
    pub fn saved_report(&self, name: &str) -> Result<Report> {
        parse(&fs::read_to_string(self.folder.join(name))?)
    }

    /// Checks the folder `profile`. A failure comes with the report's notes, which often say why.
    pub fn judge(&self, check: impl FnOnce(&Report) -> Result<()>) -> Result<()> {
        let report = self.report("profile")?;
        checks::complete(&report)
            .and_then(|()| check(&report))
            .map_err(|error| {
                if error.is::<Skipped>() {
                    return error;
                }
                let notes = report
                    .notes
                    .iter()
                    .map(|note| format!("\n          {}: {}", note.code, note.message));
                anyhow!("{error:#}{}", notes.collect::<String>())
            })
    }

    /// Records, and checks the report.
    pub fn check(&self, words: &[&str], check: impl FnOnce(&Report) -> Result<()>) -> Result<()> {
        self.record("profile", words)?;
        self.judge(check)
    }
}

fn parse(json: &str) -> Result<Report> {
    serde_json::from_str(json).context("the JSON report breaks its contract")
}

fn recording<'a>(profile: &'a str, source_map: &'a str, words: &[&'a str]) -> Vec<&'a str> {
    [
        &[
            "gpuprof",
            "record",
            "-o",
            profile,
            "--source-map",
            source_map,
        ],
        words,
    ]
    .concat()
}
