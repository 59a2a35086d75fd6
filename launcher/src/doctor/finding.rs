//! What `doctor` finds. A component that is off has a [`Reason`], and a reason is made only from a cause with its cure.

use std::fmt::Display;

use gpuprof_counters::Refusal;
use gpuprof_record::{Note, Notice};
use serde::{Deserialize, Serialize};

/// What was seen to work, or why not.
pub type Finding<T = String> = Result<T, Reason>;

pub struct Component {
    pub name: String,
    pub finding: Finding,
}

impl Component {
    pub fn new(name: impl Into<String>, finding: Finding) -> Self {
        Self {
            name: name.into(),
            finding,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    code: String,
    message: String,
}

impl Reason {
    /// For what no profile's notes speak of.
    pub(super) fn new(code: &'static str, cause: impl Display, cure: impl Display) -> Self {
        Self {
            code: code.into(),
            message: format!("{cause}. {cure}."),
        }
    }

    pub fn code(&self) -> &str {
        &self.code
    }

    pub fn message(&self) -> &str {
        &self.message
    }
}

impl From<Note> for Reason {
    fn from(note: Note) -> Self {
        Self {
            code: note.code,
            message: note.message,
        }
    }
}

impl From<Notice> for Reason {
    fn from(notice: Notice) -> Self {
        Note::from(notice).into()
    }
}

impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Self {
        Self {
            code: "perf_refused".into(),
            message: refusal.to_string(),
        }
    }
}

impl From<std::io::Error> for Reason {
    fn from(error: std::io::Error) -> Self {
        Self::new(
            "probe_not_run",
            format_args!("The check could not be run: {error}"),
            "See that TMPDIR is writable and that a process can be started",
        )
    }
}
