//! What a job is doing, or was doing when it failed or was ended.

use serde::Serialize;

use crate::run::Note;
use crate::stacks::Stack;

/// What `gpuprof status --format json` prints.
#[derive(Debug, Serialize)]
pub struct StatusReport {
    pub failures: Vec<Failure>,
    #[serde(flatten)]
    pub status: Status,
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub title: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Status {
    /// The moment that it describes, such as "When SIGTERM ended the job".
    pub moment: String,
    /// The groups as one sentence, the largest first.
    pub headline: String,
    /// Processes in the same state, the smallest group first.
    pub groups: Vec<StateGroup>,
    pub communicators: Vec<CommunicatorStatus>,
    /// By rank. Those that use CUDA come before those that do not, and those that have ended last.
    pub processes: Vec<ProcessStatus>,
    /// The command that shows all of it.
    #[serde(skip)]
    pub command: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StateGroup {
    /// Such as "ranks 0-16, 18-63".
    pub who: String,
    /// It completes `who` to a sentence.
    pub state: String,
    /// Positions in `processes`.
    pub members: Vec<u32>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CommunicatorStatus {
    /// The library's own, in hex. Null where it gives none, and all communicators count as one.
    pub id: Option<String>,
    /// The most that one of its processes has begun.
    pub collectives: u64,
    /// The ranks that have begun fewer.
    pub behind: Vec<u32>,
    pub counts: Vec<CollectiveCount>,
    /// The same as a sentence.
    pub text: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CollectiveCount {
    pub pid: u32,
    pub rank: Option<u32>,
    pub collectives: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProcessStatus {
    /// Its rank, or else its pid.
    pub label: String,
    pub host: String,
    pub pid: u32,
    pub rank: Option<u32>,
    /// It has not ended.
    pub running: bool,
    /// It gave or left a status. Otherwise its lists are empty because nothing is known.
    pub answered: bool,
    /// The wall-clock time of that status, to which ages refer.
    pub unix_ns: Option<u64>,
    /// The signal that ended it, such as SIGTERM.
    pub signal: Option<String>,
    /// It completes `label` to a sentence.
    pub state: String,
    /// Launches that are not known to have finished: stream by stream, oldest first.
    pub unfinished: Vec<Unfinished>,
    /// Further ones, from the middle of long lists.
    pub omitted: u64,
    /// How it is known what has finished, and what is missing from the lists.
    pub remarks: Vec<String>,
    /// The main thread first, then those that call CUDA.
    pub threads: Vec<ThreadStatus>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Unfinished {
    /// Its short name. A graph's launch is one row, such as "graph of 3 kernels".
    pub kernel: String,
    pub symbol: Option<String>,
    /// What it does with other ranks, such as all-reduce.
    pub communication: Option<&'static str>,
    pub stream: String,
    /// Since its launch call returned. It may have waited in the stream for some or all of that.
    pub age_ns: u64,
    /// The id of the thread that launched it.
    pub thread: u32,
    /// Empty if none was taken.
    pub stack: Stack,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ThreadStatus {
    pub id: u32,
    pub name: String,
    /// On a CPU or waiting for one, rather than blocked.
    pub running: bool,
    pub calls_cuda: bool,
    /// The driver function that it is in.
    pub call: Option<String>,
    /// For how long, where that is known.
    pub call_ns: Option<u64>,
    /// If that call waits for the GPU: what it may be waiting for.
    pub waits_for: Option<String>,
    /// Empty if none could be had.
    pub stack: Stack,
}

/// The first call of a process to return an error that leaves its context unusable.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Failure {
    /// Its rank, or else its pid.
    pub label: String,
    pub pid: u32,
    pub rank: Option<u32>,
    /// Such as CUDA_ERROR_ILLEGAL_ADDRESS.
    pub error: String,
    pub code: u32,
    /// The driver function that returned it.
    pub call: String,
    pub thread: u32,
    pub unix_ns: u64,
    /// That call's.
    pub stack: Stack,
    pub headline: String,
    /// What the error means, and which call saw it.
    pub explanation: String,
    /// Launches that were not known to have finished: stream by stream, oldest first.
    pub suspects: Vec<Unfinished>,
    /// Further ones, from the middle of long lists.
    pub omitted: u64,
    /// What the suspects do and do not show, and how to get proof.
    pub caveat: String,
    /// How it is known what had finished, and what is missing from the list.
    pub remarks: Vec<String>,
}
