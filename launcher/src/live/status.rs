//! `gpuprof status`: what each process of a job is doing, or was doing when it was ended.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use gpuprof_record::requests::Question;
use gpuprof_record::running::Role;
use gpuprof_report::model::Selection;
use gpuprof_report::types::Needs;
use gpuprof_report::{Progress, Request, analysis, view};

use super::capture::duration;
use super::job::{Job, Limits, Member, Outcome};
use crate::output;

/// A process that has taken the question up may spend this long on its threads and its file.
const LOOKING: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// The profile of a job that is running, or that a signal ended
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Only this rank
    #[arg(long, value_name = "N")]
    rank: Option<u32>,

    /// Show every state, launch, thread and frame
    #[arg(short, long)]
    all: bool,

    #[arg(short, long, value_enum, default_value = "text")]
    format: Format,

    /// How long a process gets to take the request up
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = duration)]
    time_limit: Duration,

    /// Look up symbols for a profile that was recorded on another host. This opens the files that it names
    #[arg(long)]
    resolve: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let answers = ask(&args)?;
    let request = Request {
        selection: Selection {
            rank: args.rank,
            ..Selection::default()
        },
        // Only a job's owner gets an answer, so the files that it names are the user's own.
        trusted: args.resolve || !answers.is_empty(),
        ..Request::folder(args.folder)
    };
    let progress = Progress::default();
    let load = || gpuprof_report::load_status(&request, &answers, &progress);
    let profile = output::with_progress(|| progress.step(), load)?;
    let status = analysis::status(&analysis::Context::whole(&profile, Needs::DETAILS));
    output::write(None, |out| match args.format {
        Format::Json => view::json::write_status(&status, out),
        Format::Text => {
            let document = view::status::document(&status, view::Options { all: args.all });
            view::text::write(&document, output::width_of(None), out)
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

/// For each process that answers, its file and when it took the question up.
fn ask(args: &Args) -> anyhow::Result<BTreeMap<PathBuf, u64>> {
    let job = Job::find(&args.folder)?;
    let listens = |member: &&Member| {
        matches!(member.role, Some(Role::Recording | Role::OnRequest))
            && args.rank.is_none_or(|rank| member.info.rank == Some(rank))
    };
    let members = Vec::from_iter(job.members.iter().filter(listens));
    if members.is_empty() {
        return Ok(BTreeMap::new());
    }
    let limits = Limits {
        taking: args.time_limit,
        answering: args.time_limit + LOOKING,
    };
    let outcomes = job.ask(Question::Status, &members, limits, || None)?;
    let answer = |(member, outcome): (&Member, Outcome)| match outcome {
        Outcome::Answer(bytes) => Some((
            member.file.clone(),
            u64::from_le_bytes(*bytes.first_chunk()?),
        )),
        _ => None,
    };
    Ok(members
        .into_iter()
        .zip(outcomes)
        .filter_map(answer)
        .collect())
}
