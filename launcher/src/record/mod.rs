//! `gpuprof record`: runs the program with the library in it.

mod args;
mod child;
mod environment;
mod mpirun;
mod outside;
mod postscript;
mod ranks;
mod receiver;
mod signal_set;
mod unseen;
mod warning;
mod witness;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, bail};
use gpuprof_record::folder::{self, Claim};
use gpuprof_record::job::{self, Job, Origin};
use gpuprof_record::options::Options;
use gpuprof_record::running::Mark;

pub use args::Args;
pub use child::{Signals, exit_like};
pub use environment::preload_list;
pub use outside::Follower;

use crate::{library, report, say};

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let recording = match record(&args)? {
        Outcome::Recorded(recording) => recording,
        Outcome::NotStarted(code) => return Ok(code),
    };
    if recording.reports
        && let Err(error) = report::print_summary(&recording.folder)
    {
        say(format_args!(
            "no summary of {}: {error:#}",
            recording.folder.display()
        ));
    }
    Ok(exit_like(recording.status))
}

pub enum Outcome {
    Recorded(Recording),
    /// The reason was printed. The code is the one that a shell would give.
    NotStarted(ExitCode),
}

pub struct Recording {
    pub folder: PathBuf,
    pub status: ExitStatus,
    pub elapsed: std::time::Duration,
    /// False for all ranks of a job but one.
    pub reports: bool,
}

/// Runs the program to its end. Call it while this is the only thread, so that no other takes the
/// signals meant for the program.
pub fn record(args: &Args) -> anyhow::Result<Outcome> {
    let options = args.options()?;
    let (name, arguments) = args.command.split_first().context("no program was given")?;
    let job = identify(args, &options, Path::new(name));
    // In `srun gpuprof torchrun`, this process has a place in the job, but the ranks are torchrun's.
    let own = match ranks::starts_ranks(&args.command) {
        true => Job {
            rank: None,
            world_size: None,
            ..job.clone()
        },
        false => job.clone(),
    };
    if !options.selects(own.rank) {
        return Ok(not_started(
            name,
            &Command::new(name).args(arguments).exec(),
        ));
    }
    let Some(executable) = which::which(name).ok() else {
        let kind = if name.as_encoded_bytes().contains(&b'/') && Path::new(name).exists() {
            ErrorKind::PermissionDenied
        } else {
            ErrorKind::NotFound
        };
        return Ok(not_started(name, &kind.into()));
    };
    if options.exact && job.rank.is_none_or(|rank| rank == 0) {
        say(format_args!("{}", gpuprof_record::Notice::ExactMayDeadlock));
    }
    let library = library::path()?;
    let (folder, claim) = claim_folder(&options, &job)?;

    let signals = child::Signals::hold()?;
    let running = Mark::of_launcher(&folder);
    let receiver = receiver::Receiver::start(&folder);
    let mut variables = environment::for_program(args, &options, &job, &folder, &library)?;
    let arguments = mpirun::forward(&executable, arguments, &mut variables);
    let mut command = Command::new(&executable);
    command
        .arg0(name)
        .args(arguments)
        .envs(variables)
        .envs(environment::for_this_host(receiver.as_ref()));
    let follower = Follower::new(&mut command, &folder, &options, &own);
    let started = postscript::Started::now();
    let warned = warning::asker(&folder, receiver.as_ref());
    let ran = signals.run(&mut command, |pid| follower.follow(pid), warned);
    let (pid, status, elapsed) = match ran {
        Ok(ended) => ended,
        Err(error) => {
            if claim == Claim::Created && job.rank.is_none() {
                std::fs::remove_dir_all(&folder).ok();
            }
            return Ok(not_started(name, &error));
        }
    };
    if let Some(receiver) = &receiver {
        receiver.finish();
    }
    let process = started.describe(&options, &own, &args.command, pid);
    let private = receiver.as_ref().map(receiver::Receiver::folder);
    if let Err(error) = postscript::write(&folder, private, &executable, &options, process) {
        say(format_args!(
            "cannot write to {}: {error}",
            folder.display()
        ));
    }
    drop((receiver, running));
    let reports = ranks::is_reporter(&folder, &job, own.rank.and(options.ranks.as_ref()));
    // Where the ranks share no disk, none of them is the last in its folder.
    if !reports && claim == Claim::Created {
        say(format_args!("the job's profile is in {}", folder.display()));
    }
    Ok(Outcome::Recorded(Recording {
        folder,
        status,
        elapsed,
        reports,
    }))
}

fn identify(args: &Args, options: &Options, program: &Path) -> Job {
    let variables = args.variables();
    // A gpuprof inside another makes a profile of its own.
    let lookup = |name: &str| match variables.get(name) {
        Some(value) => Some(value.to_string_lossy().into_owned()),
        None => job::from_environment(name).filter(|_| name != job::RUN_VARIABLE),
    };
    let mut job = Job::identify(
        &lookup,
        options.job.as_deref(),
        &Origin::begin(&lookup, program),
    );
    job.rank_launch = job.rank.map(|_| job::unique_id());
    if job.rank.is_none() && options.job.is_none() {
        job.id = job::unique_id();
    }
    job
}

pub fn claim_folder(options: &Options, job: &Job) -> anyhow::Result<(PathBuf, Claim)> {
    let wanted = options
        .output
        .clone()
        .unwrap_or_else(|| job.default_folder());
    let claimed = match options.output {
        Some(_) => folder::claim(&wanted, job).map(|claim| (wanted.clone(), claim)),
        None => folder::claim_first_free(&wanted, job),
    };
    match claimed {
        Ok((_, Claim::Taken)) => {
            let hint = if job.rank.is_some() {
                "; if it is this job's, give all ranks the same GPUPROF_JOB"
            } else {
                ""
            };
            bail!(
                "{} already holds another run or other files; give -o a new or empty folder{hint}",
                wanted.display()
            )
        }
        Ok(claimed) => Ok(claimed),
        Err(error) => {
            let elsewhere = std::env::temp_dir().join(job.default_folder());
            let claimed = folder::claim_first_free(&elsewhere, job);
            let (folder, claim) = claimed.with_context(|| {
                format!(
                    "cannot write to {} ({error}) or to {}; choose a folder with -o",
                    wanted.display(),
                    elsewhere.display()
                )
            })?;
            if claim == Claim::Created {
                say(format_args!(
                    "cannot write to {} ({error}); recording to {}",
                    wanted.display(),
                    folder.display()
                ));
            }
            Ok((folder, claim))
        }
    }
}

fn not_started(name: &OsString, error: &std::io::Error) -> Outcome {
    Outcome::NotStarted(explain_not_started(name, error))
}

/// Prints the reason, and returns the code that a shell would give.
pub fn explain_not_started(name: &OsString, error: &std::io::Error) -> ExitCode {
    let missing = error.kind() == ErrorKind::NotFound;
    match (
        missing,
        Path::new(name).is_file() && !name.as_encoded_bytes().contains(&b'/'),
    ) {
        (true, true) => say(format_args!(
            "{0}: not found on PATH; to run the one here, say ./{0}",
            name.display()
        )),
        (true, false) => say(format_args!(
            "{}: no such program or gpuprof command; see gpuprof --help",
            name.display()
        )),
        (false, _) => say(format_args!("{}: cannot be run: {error}", name.display())),
    }
    ExitCode::from(if missing { 127 } else { 126 })
}
