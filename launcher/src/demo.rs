//! `gpuprof demo`: the main job, with nothing to prepare.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Context;
use cupti_sys::{Driver, DriverError};
use gpuprof_record::job::{self, Job};
use gpuprof_record::{blob, folder};
use gpuprof_report::view;

use crate::{library, output, record, report, say};

const SAMPLE: &[u8] = include_bytes!(env!("SAMPLE_FILE"));
const SAMPLE_SOURCE: &[u8] = include_bytes!("../../samples/matrix-mul/kernels/matrix_mul.cu");

/// Made by `launcher/demo/make`.
const RECORDED_FRAMES: &[u8] = include_bytes!("../demo/h100.frames");
const RECORDED_BLOBS: [&[u8]; 2] = [
    include_bytes!("../../tests/recordings/lines/613769314.cubin"),
    include_bytes!("../../tests/recordings/src/truth.cu"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The profile's folder, new or empty [default: a new one here]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Print why there is no usable GPU, or nothing
    #[arg(long, hide = true)]
    probe: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    if args.probe {
        if let Err(why) = open_gpu() {
            println!("{why}");
        }
        return Ok(ExitCode::SUCCESS);
    }
    let mut recording = record::Args::default();
    if let Some(output) = args.output {
        recording = recording.with("output", output);
    }
    match why_no_gpu()? {
        None => profile_sample(recording),
        Some(why) => {
            say(format_args!(
                "no usable GPU here ({why}), so this is a recording made on an NVIDIA H100"
            ));
            print_summary(&unpack_recording(&recording)?)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn open_gpu() -> Result<(), DriverError> {
    let driver = Driver::load()?;
    driver.init()?;
    driver.device(0).map(drop)
}

/// Asks in a child: the driver starts threads, and recording needs this process to have only one.
fn why_no_gpu() -> anyhow::Result<Option<String>> {
    let probe = Command::new(std::env::current_exe()?)
        .args(["demo", "--probe"])
        .output();
    let probe = probe.context("cannot start a process to look for a GPU")?;
    if !probe.status.success() {
        return Ok(Some(format!(
            "starting the driver ended with {}",
            probe.status
        )));
    }
    let why = String::from_utf8_lossy(&probe.stdout).trim().to_owned();
    Ok(Some(why).filter(|why| !why.is_empty()))
}

fn profile_sample(mut recording: record::Args) -> anyhow::Result<ExitCode> {
    let program = library::unpack("matrixMulDynlinkJIT", env!("SAMPLE_HASH"), SAMPLE)?;
    let source = library::unpack("matrix_mul.cu", env!("SAMPLE_HASH"), SAMPLE_SOURCE)?;
    // The sample names the source beside it itself, unless the path has characters that PTX forbids.
    let source_map = format!(
        "/gpuprof/samples={}",
        source.parent().unwrap_or(Path::new("/")).display()
    );
    say("profiling the bundled sample, a JIT-compiled matrix product");
    recording.command = vec![program.into()];
    match record::record(&recording.with("source-map", source_map))? {
        record::Outcome::NotStarted(code) => Ok(code),
        record::Outcome::Recorded(recorded) => {
            print_summary(&recorded.folder)?;
            Ok(record::exit_like(recorded.status))
        }
    }
}

/// On stdout, unlike that of `record`: here the summary is the output.
fn print_summary(folder: &Path) -> anyhow::Result<()> {
    let summary = report::summary(folder)?;
    output::write(None, |out| {
        view::text::write(&summary, output::width_of(None), out)
    })
}

fn unpack_recording(recording: &record::Args) -> anyhow::Result<PathBuf> {
    let job = Job {
        id: job::unique_id(),
        label: "demo".into(),
        rank: None,
        world_size: None,
        rank_launch: None,
    };
    let (profile, _) = record::claim_folder(&recording.options()?, &job)?;
    let frames = profile
        .join("recorded-h100")
        .with_extension(folder::PROCESS_EXTENSION);
    RECORDED_BLOBS
        .iter()
        .try_for_each(|bytes| blob::store(&profile, bytes).map(drop))
        .and_then(|()| folder::write_atomically(&frames, RECORDED_FRAMES))
        .with_context(|| format!("cannot write to {}", profile.display()))?;
    Ok(profile)
}
