//! A scratch folder in which to build tiny programs and run them under the real gpuprof.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

pub const GPUPROF: &str = env!("CARGO_BIN_EXE_gpuprof");
/// Only a hang takes this long, however loaded the machine.
pub const TIME_LIMIT: Duration = Duration::from_secs(180);

/// A path below the repository's `tests` folder.
pub fn in_tests(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name("tests")
        .join(path)
}

static STANDIN_DIR: LazyLock<String> = LazyLock::new(|| {
    std::env::var("STANDIN_DIR").unwrap_or_else(|_| {
        let built = Command::new(in_tests("standin-driver/build"))
            .output()
            .unwrap();
        assert!(
            built.status.success(),
            "{}",
            String::from_utf8_lossy(&built.stderr)
        );
        String::from_utf8_lossy(&built.stdout).trim().into()
    })
});

/// The working folder of every command. Its name has a space and an accent, as users' folders do.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("prueba é ")
                .tempdir()
                .unwrap(),
        )
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A command on a machine with no driver.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.0.path())
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
            .env("GPUPROF_BIN", GPUPROF)
            .env("STANDIN_DIR", &*STANDIN_DIR);
        command
    }

    /// A command on a machine with a stand-in GPU of its own.
    pub fn standin(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(in_tests("standin"));
        command.arg(program);
        command
    }

    pub fn gpuprof(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(GPUPROF);
        command.args(arguments);
        command
    }

    /// Builds `tests/programs/SOURCE` and returns how to run it, such as `./launches`.
    pub fn compile(&self, source: &str, flags: &[&str]) -> String {
        let program = format!("./{}", Path::new(source).file_stem().unwrap().display());
        let mut compiler = self.standin(if source.ends_with(".cpp") {
            "c++"
        } else {
            "cc"
        });
        compiler
            .args(["-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-I"])
            .arg(in_tests("programs"));
        compiler
            .arg(in_tests("programs").join(source))
            .args(["-o", &program])
            .args(flags);
        compiler
            .args(["-Wl,--as-needed", "-lcuda", "-ldl"])
            .succeeds();
        program
    }

    /// `gpuprof record -o profile WORDS…` under the stand-in. The words are options, then the program.
    pub fn record(&self, words: &[&str]) -> Command {
        let mut command = self.standin(GPUPROF);
        command.args(["record", "-o", "profile"]).args(words);
        command
    }

    /// The program under the stand-in with the library preloaded, and no launcher.
    pub fn preloaded(&self, program: &str) -> Command {
        let mut command = self.standin("env");
        command
            .arg(format!("LD_PRELOAD={}", self.library()))
            .arg(program);
        command
    }

    /// `tests/replay` of a recording into `profile`.
    pub fn replay(&self, recording: &str) -> Command {
        let mut command = self.command(in_tests("replay"));
        command
            .arg(in_tests("recordings").join(recording))
            .args(["-o", "profile"]);
        command
    }

    pub fn library(&self) -> String {
        self.gpuprof(&["lib-path"])
            .succeeds()
            .stdout
            .trim_end()
            .into()
    }

    /// `gpuprof report --format json ARGUMENTS…`, by default of the newest profile.
    pub fn report(&self, arguments: &[&str]) -> Report {
        let ran = self
            .gpuprof(&["report", "--format", "json"])
            .args(arguments)
            .succeeds();
        Report(serde_json::from_str(&ran.stdout).unwrap())
    }

    /// Builds a program, records it and reports. `words` are options, `--`, and the program's arguments.
    pub fn profile(&self, source: &str, words: &[&str]) -> Report {
        let program = self.compile(source, &[]);
        let mut parts = words.split(|word| *word == "--");
        self.record(parts.next().unwrap())
            .arg(program)
            .args(parts.next().unwrap_or_default())
            .succeeds();
        self.report(&[])
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: std::process::ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self {
            status: output.status,
            stdout,
            stderr,
        }
    }
}

pub trait Run {
    /// Runs to the end, under the time limit.
    fn run(&mut self) -> Ran;

    #[track_caller]
    fn succeeds(&mut self) -> Ran {
        let ran = self.run();
        assert!(
            ran.status.success(),
            "{}\n{}\n{}",
            ran.status,
            ran.stdout,
            ran.stderr
        );
        ran
    }
}

impl Run for Command {
    fn run(&mut self) -> Ran {
        let command = std::mem::replace(self, Command::new("false"));
        assert_cmd::Command::from_std(command)
            .timeout(TIME_LIMIT)
            .output()
            .unwrap()
            .into()
    }
}

/// A JSON report.
pub struct Report(pub Value);

impl Report {
    #[track_caller]
    pub fn rows(&self, field: &str) -> &[Value] {
        self.0[field]
            .as_array()
            .unwrap_or_else(|| panic!("{field} is not a list"))
    }

    /// The one row of this mangled name.
    #[track_caller]
    pub fn kernel(&self, symbol: &str) -> &Value {
        let rows: Vec<_> = self
            .rows("kernels")
            .iter()
            .filter(|kernel| kernel["symbol"] == symbol)
            .collect();
        assert_eq!(
            rows.len(),
            1,
            "rows of {symbol} in {:#}\n{:#}",
            self.0["kernels"],
            self.0["notes"]
        );
        rows[0]
    }

    #[track_caller]
    pub fn launches(&self, symbol: &str) -> u64 {
        self.kernel(symbol)["launches"].as_u64().unwrap()
    }

    /// 0 when there are none.
    #[track_caller]
    pub fn samples(&self, symbol: &str) -> u64 {
        self.kernel(symbol)["samples"].as_u64().unwrap_or(0)
    }

    pub fn has_note(&self, code: &str) -> bool {
        self.rows("notes").iter().any(|note| note["code"] == code)
    }

    /// The message of the first note with this code.
    #[track_caller]
    pub fn note(&self, code: &str) -> &str {
        let found = self.rows("notes").iter().find(|note| note["code"] == code);
        found
            .and_then(|note| note["message"].as_str())
            .unwrap_or_else(|| panic!("no note {code} in {:#}", self.0["notes"]))
    }
}
