//! Why a trace cannot be opened.

use gpuprof_terms::format::count;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is something else.
    #[error("{0}")]
    Foreign(&'static str),
    #[error(
        "the trace is cut short after {} bytes of JSON; copy it again, or let the job finish writing it",
        count(*.0)
    )]
    Cut(u64),
    #[error("the trace is damaged at byte {offset} of its JSON: {reason}")]
    Damaged { offset: u64, reason: String },
    #[error("the trace is past the limit of {0}")]
    Limit(String),
    #[error("the trace holds no operator, CUDA call or GPU work; check the profiler's schedule")]
    Empty,
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    pub(crate) fn too_long(limit: String) -> Self {
        Self::Limit(format!("{limit}; trace fewer steps"))
    }
}
