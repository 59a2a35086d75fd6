//! `gpuprof report`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use gpuprof_record::{KernelRule, folder, options};
use gpuprof_report::model::{Profile, Selection};
use gpuprof_report::types::Needs;
use gpuprof_report::view::document::Document;
use gpuprof_report::{Progress, Request, analysis, view};

use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,

    /// Show the kernels whose name holds PATTERN in detail, with their source; * stands for any text
    #[arg(short, long, value_name = "PATTERN")]
    kernel: Option<String>,

    /// With --kernel: show its machine instructions under their lines. Needs nvdisasm
    #[arg(long, requires = "kernel")]
    sass: bool,

    /// Show every row, not just the top ones
    #[arg(short, long)]
    all: bool,

    #[arg(short, long, value_enum, default_value = "text")]
    format: Format,

    /// Write to FILE instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// A row for each kernel; with --kernel, for each of its lines
    Csv,
    Markdown,
    /// One file to open in a browser, with source, flame graph and timeline
    Html,
}

/// The arguments of every command that opens a profile.
#[derive(clap::Args)]
pub struct Input {
    /// The profile, a torch.profiler trace or a folder of traces; several are merged [default: the newest one here]
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,

    #[command(flatten)]
    part: Part,

    /// Look under TO for source files that were built under FROM; may be repeated
    #[arg(long, value_name = "FROM=TO", value_parser = |rule: &str| options::parse_source_map(rule.as_ref()))]
    source_map: Vec<SourceRules>,

    /// Look up symbols and source for a profile that was recorded elsewhere. This opens the files that it names
    #[arg(long)]
    resolve: bool,
}

type KernelRules = Vec<KernelRule>;
type SourceRules = Vec<(String, String)>;

#[derive(clap::Args)]
pub struct Part {
    /// Only this rank
    #[arg(long, value_name = "N")]
    rank: Option<u32>,

    /// Only what was launched inside NVTX ranges of this name
    #[arg(long, value_name = "NAME")]
    range: Option<String>,

    /// Only the Nth window that `gpuprof capture` asked for
    #[arg(long, value_name = "N")]
    window: Option<u32>,

    #[command(flatten)]
    cut: crate::cut::Args,

    /// Count the kernels whose name holds PATTERN as communication; may be repeated
    #[arg(long, value_name = "[KIND=]PATTERN", value_parser = |rule: &str| options::parse_kernel_rules(rule.as_ref()))]
    communication: Vec<KernelRules>,
}

impl Part {
    pub fn communication(&self) -> KernelRules {
        self.communication.concat()
    }

    pub fn selection(&self) -> Selection {
        Selection {
            rank: self.rank,
            range: self.range.clone(),
            window: self.window,
            cut: self.cut.cut(),
        }
    }
}

impl Input {
    pub fn load(self) -> anyhow::Result<Profile> {
        let folders = if self.folders.is_empty() {
            vec![newest_here()?]
        } else {
            self.folders
        };
        load(&Request {
            folders,
            selection: self.part.selection(),
            source_map: self.source_map.concat(),
            trusted: self.resolve,
            communication: self.part.communication(),
        })
    }
}

fn newest_here() -> anyhow::Result<PathBuf> {
    let here = Path::new(".");
    let newest = folder::newest(here).context("cannot list this folder")?;
    let newest = newest.map(|path| path.file_name().map_or(path.clone(), PathBuf::from));
    (newest.or_else(|| folder::is_profile(here).then(|| here.into()))).context(
        "there is no profile in this folder; name one, or record one with `gpuprof PROGRAM`",
    )
}

/// With a progress bar if it takes long.
pub fn load(request: &Request) -> anyhow::Result<Profile> {
    let progress = Progress::default();
    Ok(output::with_progress(
        || progress.step(),
        || gpuprof_report::load(request, &progress),
    )?)
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(
        !args.sass || matches!(args.format, Format::Text | Format::Markdown),
        "--sass needs --format text or markdown"
    );
    let profile = args.input.load()?;
    let options = view::Options { all: args.all };
    let report = |needs| {
        let kernel = args.kernel.clone();
        let cx = analysis::Context::new(&profile, analysis::Request { kernel, needs });
        cx.map(|cx| analysis::report(&cx))
    };
    let document = || {
        let needs = view::sections::needs(options, args.kernel.is_some(), args.sass);
        report(needs).map(|report| view::sections::report(&report, options))
    };
    let file = args.output.as_deref();
    match args.format {
        Format::Text => {
            let (document, width) = (document()?, output::width_of(file));
            output::write(file, |out| view::text::write(&document, width, out))
        }
        Format::Markdown => {
            let document = document()?;
            output::write(file, |out| view::markdown::write(&document, out))
        }
        Format::Csv => {
            let report = report(Needs::default())?;
            // The table has no place for them.
            let mut failures = Document::default();
            view::status::failures(&mut failures, &report.failures, options);
            output::to_stderr(|out| view::text::write(&failures, output::stderr_width(), out))?;
            output::write(file, |out| view::csv::write(&report, out))
        }
        Format::Json => {
            let report = report(Needs::DETAILS)?;
            output::write(file, |out| view::json::write(&report, out))
        }
        Format::Html => {
            let page = analysis::page(&profile, args.kernel.as_deref(), args.all)?;
            output::write(file, |out| view::html::write(&page, out))
        }
    }?;
    Ok(ExitCode::SUCCESS)
}

/// Completes a profile that was just recorded.
pub fn summary(folder: &Path) -> anyhow::Result<Document> {
    summary_of(&Request {
        trusted: true,
        ..Request::folder(folder)
    })
}

pub fn summary_of(request: &Request) -> anyhow::Result<Document> {
    let profile = load(request)?;
    let report = analysis::report(&analysis::Context::whole(&profile, Needs::default()));
    Ok(view::sections::report(&report, view::Options::default()))
}

/// On stderr.
pub fn print_summary(folder: &Path) -> anyhow::Result<()> {
    let summary = summary(folder)?;
    let width = output::stderr_width();
    output::to_stderr(|out| {
        writeln!(out)?;
        view::text::write(&summary, width, out)
    })
}
