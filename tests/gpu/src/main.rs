//! `gpu-tests`: runs gpuprof over the samples beside this executable, on a real GPU.

mod cases;
mod checks;
mod gpu;
mod report;
mod results;
mod rig;
mod sources;
mod survey;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Parser;
use clap::builder::PossibleValuesParser;

use cases::{CASES, Case};
use gpu::Gpu;
use results::{Results, Verdict};
use rig::{Rig, Site, Skipped};

/// With the time that a hung command gets to die in, and the archive, this is under four minutes.
const QUICK_BUDGET: Duration = Duration::from_secs(220);
const SURVEY_LIMIT: Duration = Duration::from_secs(40);

/// Check gpuprof on this machine's GPU, and write one file to attach to a bug report
#[derive(Parser)]
#[command(name = "gpu-tests")]
struct Args {
    /// Run only these tests
    #[arg(value_parser = PossibleValuesParser::new(CASES.iter().map(|case| case.name)))]
    names: Vec<String>,
    /// Run the tests that matter most and need only a GPU, in under four minutes
    #[arg(long, conflicts_with = "names")]
    quick: bool,
    /// Count a skipped test as failed
    #[arg(long)]
    require_gpu: bool,
    /// A new folder for results, logs and profiles; the file to attach is DIR.tar.gz [default: in TMPDIR]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print the tests in their order, each with its time limit
    #[arg(long)]
    list: bool,
    /// Give every test this many seconds, in place of its own limit
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: Option<u32>,
    #[arg(long, hide = true)]
    probe: bool,
}

impl Args {
    fn cases(&self) -> impl Iterator<Item = &'static Case> {
        let is_named = |case: &Case| self.names.iter().any(|name| name == case.name);
        CASES.iter().filter(move |case| {
            (self.names.is_empty() || is_named(case)) && (case.quick || !self.quick)
        })
    }

    fn limit(&self, case: &Case) -> Duration {
        Duration::from_secs(self.time_limit.unwrap_or(case.limit_s).into())
    }
}

/// A test starts only if `time_left` covers its limit, so that one cut short is never called hung.
fn attempt(
    site: &Site,
    gpu: &Gpu,
    case: &Case,
    limit: Duration,
    time_left: Duration,
) -> Result<()> {
    if time_left < limit {
        return Err(Skipped("--quick has run out of time").into());
    }
    (case.run)(&Rig::new(site, case.name, limit)?.on(gpu.clone()))?;
    if gpu.is_standin() {
        return Err(Skipped("rehearsed on the stand-in, which is no GPU").into());
    }
    Ok(())
}

/// Whether nothing failed.
fn run(args: &Args) -> Result<bool> {
    let started = Instant::now();
    let mut results = Results::create(args.output.as_deref())?;
    let site = Site::new(results.folder())?;
    let gpu = survey::gpu(&site, SURVEY_LIMIT);
    results.say(match &gpu {
        Ok(gpu) => gpu.to_string(),
        Err(why) => format!("No GPU: {why:#}"),
    })?;
    results.introduce()?;
    for case in args.cases() {
        let start = Instant::now();
        let time_left = if args.quick {
            QUICK_BUDGET.saturating_sub(started.elapsed())
        } else {
            Duration::MAX
        };
        let outcome = match &gpu {
            Ok(gpu) => attempt(&site, gpu, case, args.limit(case), time_left),
            Err(_) => Err(Skipped("needs a GPU").into()),
        };
        let verdict = match outcome {
            Ok(()) => Verdict::Passed,
            Err(why) if !why.is::<Skipped>() => Verdict::Failed(format!("{why:#}")),
            Err(why) if args.require_gpu => {
                Verdict::Failed(format!("{why}, and --require-gpu allows no skip"))
            }
            Err(why) => Verdict::Skipped(why.to_string()),
        };
        results.add(case.name, verdict, start.elapsed())?;
    }
    results.finish()
}

fn main() -> ExitCode {
    let args = Args::parse();
    let outcome = if args.probe {
        Gpu::print()
    } else if args.list {
        for case in args.cases() {
            let quick = if case.quick { "  quick" } else { "" };
            println!("{:20}{:4} s{quick}", case.name, args.limit(case).as_secs());
        }
        Ok(true)
    } else {
        run(&args)
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("gpu-tests: {error:#}");
            ExitCode::from(2)
        }
    }
}
