//! `gpuprof capture`: has a running job record one window, and prints its summary.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use anyhow::bail;
use gpuprof_record::options;
use gpuprof_record::requests::{self, Question};
use gpuprof_record::running::Role;
use gpuprof_report::Request;
use gpuprof_report::model::Selection;
use gpuprof_report::view::format::{counted, name_list, plain};

use super::job::{Job, Limits, Member, Outcome};
use crate::message::{FAILURE, say};
use crate::{output, report};

/// A process needs this long at most to open its window, close it and await its kernels.
const CLOSING: Duration = Duration::from_secs(15);
const LONGEST: Duration = Duration::from_secs(24 * 3600);

#[derive(clap::Args)]
pub struct Args {
    /// The profile of a job that runs under `gpuprof record --capture request`
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// How long to record, up to a day. Ctrl-C ends it early
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = duration)]
    duration: Duration,

    /// How long a process gets to take the request up
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = duration)]
    time_limit: Duration,
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let duration = options::positive_duration(text.as_ref())?;
    (duration <= LONGEST)
        .then_some(duration)
        .ok_or_else(|| "it must be at most 24h".into())
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let job = Job::find(&args.folder)?;
    let members = listeners(&job)?;
    let window = requests::next_window(&job.folder).map_err(|error| job.cannot_ask(error))?;
    let duration = args.duration;
    let limits = Limits {
        taking: args.time_limit,
        answering: args.time_limit + duration + CLOSING,
    };
    let interrupted = catch_first_signal()?;
    let should_end = || interrupted.load(SeqCst).then_some(CLOSING);
    let question = Question::Capture { window, duration };
    let outcomes = job.ask(question, &members, limits, should_end)?;
    // From here on a signal ends gpuprof at once.
    interrupted.store(true, SeqCst);

    let (mut failures, mut ended) = (BTreeMap::<&str, Vec<String>>::new(), 0);
    for (member, outcome) in members.iter().zip(&outcomes) {
        let why = match outcome {
            Outcome::Answer(_) => continue,
            Outcome::Ended => {
                ended += 1;
                continue;
            }
            Outcome::Refusal(why) => why,
            Outcome::Silent => {
                "did not answer in time: it is stopped, or cannot reach the folder. `gpuprof status` may say more; on a slow file system, raise --time-limit"
            }
        };
        failures.entry(why).or_default().push(member.label());
    }
    let failed: usize = failures.values().map(Vec::len).sum();
    for (why, labels) in failures {
        let each = if labels.len() > 1 { "each of " } else { "" };
        say(format_args!(
            "{each}{} {}",
            name_list(labels, 8),
            plain(why)
        ));
    }
    if failed == members.len() {
        return Ok(ExitCode::from(FAILURE));
    }
    if ended > 0 {
        let ended = counted(ended, "process");
        say(format_args!("{ended} ended before the capture did"));
    }
    let summary = report::summary_of(&Request {
        selection: Selection {
            window: Some(window),
            ..Selection::default()
        },
        ..Request::folder(&job.folder)
    })?;
    output::write(None, |out| {
        gpuprof_report::view::text::write(&summary, output::width_of(None), out)
    })?;
    Ok(ExitCode::from(if failed > 0 { FAILURE } else { 0 }))
}

/// The processes that can open a window; never none.
fn listeners(job: &Job) -> anyhow::Result<Vec<&Member>> {
    let with = |role| (job.members.iter()).filter(move |member| member.role == Some(role));
    let (members, folder) = (Vec::from_iter(with(Role::OnRequest)), job.folder.display());
    if !members.is_empty() {
        Ok(members)
    } else if with(Role::Recording).next().is_some() {
        bail!(
            "the job in {folder} was not started with --capture request, so it opens no window when asked; `gpuprof report` shows what it has recorded so far"
        )
    } else if job.is_running() {
        bail!("no running process of the job in {folder} has started CUDA yet; ask again later")
    } else {
        bail!("the job in {folder} has ended; `gpuprof report` shows what it recorded")
    }
}

/// The first signal sets the flag. With the flag set, one has its usual effect.
fn catch_first_signal() -> std::io::Result<Arc<AtomicBool>> {
    let flag = Arc::<AtomicBool>::default();
    for signal in [libc::SIGINT, libc::SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, flag.clone())?;
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(flag)
}
