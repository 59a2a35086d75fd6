//! The subcommands.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::{demo, library, record, report};

/// A CUDA profiler: each kernel's hot source lines, from one run of an unmodified program.
#[derive(Parser)]
#[command(
    name = "gpuprof",
    version,
    override_usage = "gpuprof [RECORD OPTIONS] PROGRAM [ARGS]...\n       gpuprof COMMAND [OPTIONS]",
    after_help = "`gpuprof PROGRAM` is short for `gpuprof record -- PROGRAM`. To try it: gpuprof demo"
)]
pub enum Command {
    /// Run a program, save its profile and print a summary on stderr
    Record(record::Args),

    /// Show a saved profile
    Report(report::Args),

    /// Have a running job record one window, and print its summary
    Capture(crate::live::capture::Args),

    /// Say what each process of a running job is doing now
    Status(crate::live::status::Args),

    /// Compare two profiles, and fail on a regression
    Diff(crate::diff::Args),

    /// Say what a stall reason means and what helps
    Explain(crate::explain::Args),

    /// Write a profile for Perfetto, pprof, flame graph tools, Vampir or DuckDB
    Export(crate::export::Args),

    /// Profile a bundled sample, or with no GPU show a recording of a real one
    Demo(demo::Args),

    /// Check what works on this machine, and say why the rest does not
    Doctor(crate::doctor::Args),

    /// Check gpuprof on this GPU, and write one file for a bug report
    GpuTests(crate::gpu_tests::Args),

    /// List events, presets, GPU counters and stall reasons
    List(crate::list::Args),

    /// Run a program and count: host events, GPU time, copies and GPU counters
    Stat(crate::stat::Args),

    /// Print the path of libgpuprof.so, for LD_PRELOAD
    LibPath,

    /// Print a script that completes gpuprof's commands and options in a shell
    Completions { shell: clap_complete::Shell },

    /// Write the man pages into a folder
    #[command(hide = true)]
    ManPages { folder: std::path::PathBuf },
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Record(args) => record::run(args),

            Self::Report(args) => report::run(args),

            Self::Capture(args) => crate::live::capture::run(args),

            Self::Status(args) => crate::live::status::run(args),

            Self::Diff(args) => crate::diff::run(args),
            Self::Explain(args) => crate::explain::run(args),

            Self::Export(args) => crate::export::run(args),

            Self::Demo(args) => demo::run(args),

            Self::Doctor(args) => crate::doctor::run(args),
            Self::GpuTests(args) => crate::gpu_tests::run(args),
            Self::List(args) => crate::list::run(args),
            Self::Stat(args) => crate::stat::run(args),

            Self::LibPath => library::print_path(),

            Self::Completions { shell } => crate::manual::print_completions(Self::command(), shell),
            Self::ManPages { folder } => crate::manual::write_man_pages(Self::command(), &folder),
        }
    }
}

pub fn parse() -> Command {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let is_ours = |word: &OsString| {
        ["help", "-h", "--help", "-V", "--version"]
            .iter()
            .any(|own| word == own)
            || Command::command().find_subcommand(word).is_some()
    };
    if words.get(1).is_some_and(|word| !is_ours(word)) {
        words.insert(1, "record".into());
    }
    Command::parse_from(words)
}
