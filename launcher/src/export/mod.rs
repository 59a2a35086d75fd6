//! `gpuprof export`.

mod folder;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use gpuprof_export::{Progress, folded, otf2, parquet, perfetto, pprof};
use gpuprof_report::view::format::plain;

use crate::{output, report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: report::Input,

    #[arg(short, long, value_enum)]
    format: Format,

    /// The file or folder to write; for folded, - is standard output
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,

    /// What the numbers of folded stacks count [default: time]
    #[arg(long, value_enum)]
    weight: Option<Weight>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// Stacks from host code to device lines, for `go tool pprof`
    Pprof,
    /// The same stacks as text, for flame graph tools
    Folded,
    /// A folder with a trace for Vampir
    Otf2,
    /// A folder of tables for DuckDB, pandas or Polars
    Parquet,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Weight {
    /// GPU time in nanoseconds
    Time,
    /// PC samples
    Samples,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.check()?;
    let (profile, path) = (args.input.load()?, &args.output);
    for note in &profile.notes {
        crate::say(plain(&note.message));
    }
    if let (Format::Pprof | Format::Folded, Some(estimate)) =
        (args.format, gpuprof_export::estimate(&profile))
    {
        crate::say(estimate);
    }
    let weight = match args.weight {
        None | Some(Weight::Time) => folded::Weight::GpuTimeNs,
        Some(Weight::Samples) => folded::Weight::Samples,
    };
    let progress = Progress::new(&profile);
    let write = || match args.format {
        Format::Perfetto => to_file(path, |out| perfetto::write(&profile, &progress, out)),
        Format::Pprof => to_file(path, |out| pprof::write(&profile, out)),
        Format::Folded => output::write(Some(path), |out| folded::write(&profile, weight, out)),
        Format::Otf2 => folder::write(path, |folder| otf2::write(&profile, &progress, folder)),
        Format::Parquet => {
            folder::write(path, |folder| parquet::write(&profile, &progress, folder))
        }
    };
    output::with_progress(|| ("Exporting", progress.fraction()), write)?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// What can be refused before a large profile is read.
    fn check(&self) -> anyhow::Result<()> {
        let (format, path) = (self.format, &self.output);
        if format != Format::Folded {
            ensure!(
                self.weight.is_none(),
                "--weight is only for --format folded; leave it out"
            );
            ensure!(
                path != Path::new("-"),
                "only --format folded can go to standard output; give -o a path"
            );
        }
        if format == Format::Otf2 {
            otf2::library()?;
        }
        let usable = match format {
            Format::Otf2 | Format::Parquet => folder::check(path),
            _ if path.is_dir() => Err(io::Error::other(
                "it is a folder; give -o the name of a file",
            )),
            _ => Ok(()),
        };
        usable.with_context(|| format!("cannot write {}", path.display()))
    }
}

fn to_file(
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    output::to_file(path, |file| {
        let mut out = BufWriter::with_capacity(64 << 10, file);
        content(&mut out)?;
        out.flush()
    })
}
