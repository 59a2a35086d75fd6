//! `gpuprof export`.

mod folder;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use gpuprof_export::{self as export, Progress, folded, otf2, parquet, perfetto, pprof};
use gpuprof_report::view::format::plain;

use crate::{output, report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: report::Input,

    /// With --weight, the default is folded
    #[arg(short, long, value_enum, required_unless_present = "weight")]
    format: Option<Format>,

    /// The file or folder to write; for folded, - is standard output, and with --weight the default
    #[arg(short, long, value_name = "PATH", required_unless_present = "weight")]
    output: Option<PathBuf>,

    /// What the numbers of folded stacks count, and host or memory for a pprof profile of that alone [default: time]
    #[arg(long, value_enum)]
    weight: Option<Weight>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A timeline for ui.perfetto.dev
    Perfetto,
    /// Stacks from host code to device lines, host samples and the heap, for `go tool pprof`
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
    /// Nanoseconds of running host threads, or their samples after `record -e`
    Host,
    /// Device bytes that are live at the end
    Memory,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let format = args.format.unwrap_or(Format::Folded);
    let path = args.output.as_deref().unwrap_or(Path::new("-"));
    args.check(format, path)?;
    let weight = args.weight();
    let profile = args.input.load()?;
    for note in &profile.notes {
        crate::say(plain(&note.message));
    }
    let (held, has_lines) = match format {
        Format::Perfetto => (export::Format::Perfetto, false),
        Format::Pprof => (export::Format::Pprof(weight), weight.is_of_kernels()),
        Format::Folded => (export::Format::Folded(weight), weight.is_of_kernels()),
        Format::Otf2 => (export::Format::Otf2, false),
        Format::Parquet => (export::Format::Parquet, false),
    };
    let estimate = export::estimate(&profile).filter(|_| has_lines);
    estimate.into_iter().for_each(crate::say);
    let progress = Progress::new(&profile);
    let write = || match format {
        Format::Perfetto => to_file(path, |out| perfetto::write(&profile, &progress, out)),
        Format::Pprof => to_file(path, |out| pprof::write(&profile, weight, out)),
        Format::Folded => output::write(Some(path), |out| folded::write(&profile, weight, out)),
        Format::Otf2 => folder::write(path, |folder| otf2::write(&profile, &progress, folder)),
        Format::Parquet => {
            folder::write(path, |folder| parquet::write(&profile, &progress, folder))
        }
    };
    output::with_progress(|| ("Exporting", progress.fraction()), write)?;
    (export::omitted(&profile, held).into_iter()).for_each(crate::say);
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn weight(&self) -> export::Weight {
        match self.weight {
            None | Some(Weight::Time) => export::Weight::GpuTimeNs,
            Some(Weight::Samples) => export::Weight::Samples,
            Some(Weight::Host) => export::Weight::Host,
            Some(Weight::Memory) => export::Weight::Memory,
        }
    }

    /// What can be refused before a large profile is read.
    fn check(&self, format: Format, path: &Path) -> anyhow::Result<()> {
        if format != Format::Folded {
            ensure!(
                self.weight.is_none() || format == Format::Pprof && !self.weight().is_of_kernels(),
                "--weight is only for --format folded, and as host or memory for pprof; leave it out"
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
