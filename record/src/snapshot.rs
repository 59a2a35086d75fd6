//! What a process was doing at one moment.

use bincode::{Decode, Encode};

use crate::{NameId, StackId, ThreadId};

/// A later one with the same time replaces it: more of its launches turned out to have finished.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct Snapshot {
    pub time_ns: u64,
    pub occasion: Occasion,
    pub evidence: Evidence,
    /// Those with launches that are not known to have finished.
    pub streams: Vec<Backlog>,
    /// Calls that found the queue to the writer full, since the process began.
    pub lost_calls: u64,
    /// For a failure, only the thread that saw it.
    pub threads: Vec<ThreadSnapshot>,
    pub communicators: Vec<Progress>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub enum Occasion {
    #[default]
    Asked,
    /// This signal is ending the process.
    Signal(i32),
    /// A call returned this `CUresult`, one of [`crate::sticky`].
    Failure(u32),
}

/// What told which launches had finished.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Encode, Decode)]
pub enum Evidence {
    /// The GPU's records, and the program's waits.
    Records,
    /// The program's waits alone: no window was open.
    Waits,
    /// Launches were not watched.
    #[default]
    Nothing,
}

/// A stream, as the program's calls name it. `context` only tells contexts apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub enum StreamName {
    Default { context: u32 },
    PerThread { context: u32, thread: ThreadId },
    Created { handle: u64 },
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub struct Backlog {
    pub stream: StreamName,
    /// Oldest first. Of a long list only the two ends are kept.
    pub launches: Vec<Unfinished>,
    /// Those that were left out between the two ends.
    pub omitted: u64,
    /// Still older launches may be unfinished too.
    pub has_forgotten: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Unfinished {
    /// When its call returned.
    pub time_ns: u64,
    pub thread: ThreadId,
    pub work: Launched,
    pub stack: Option<StackId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub enum Launched {
    /// With its mangled name, where the driver gave that.
    Kernel(Option<NameId>),
    /// With its number of kernels, where that is known.
    Graph(Option<u32>),
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub struct ThreadSnapshot {
    pub id: ThreadId,
    /// The kernel's name for it.
    pub name: String,
    /// On a CPU or waiting for one, rather than blocked.
    pub is_running: bool,
    pub calls_cuda: bool,
    pub stack: Option<StackId>,
    /// The driver call that it is in, unless that is a launch or a mere question.
    pub call: Option<CallInProgress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct CallInProgress {
    pub api: NameId,
    pub since_ns: u64,
    /// It is a synchronization or a blocking copy.
    pub waits: bool,
    /// Set if it waits for one stream.
    pub stream: Option<StreamName>,
}

/// How far the process has come on one communicator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Progress {
    /// Equal on all its ranks. `None` stands for all those that the library does not tell apart.
    pub communicator: Option<u64>,
    pub ranks: Option<u32>,
    /// Those that the process has begun.
    pub collectives: u64,
}
