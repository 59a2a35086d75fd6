//! An event as it was typed, in its parts.

use crate::error::suggestion;
use crate::{EventError, Modifiers};

pub(crate) const WILDCARDS: [char; 5] = ['*', '?', '[', ']', '!'];

/// A run of the text, and where it starts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub at: usize,
    /// The whole list, for errors.
    pub list: &'a str,
}

impl Word<'_> {
    pub fn error(&self, message: impl Into<String>) -> EventError {
        EventError::new(self.list, self.at, message)
    }

    /// With the nearest of `known`, or `otherwise` if none is near.
    pub fn unknown(&self, what: &str, known: &[String], otherwise: &str) -> EventError {
        let hint = match suggestion(self.text, known.iter().map(String::as_str)) {
            none if none.is_empty() => format!("; {otherwise}"),
            some => some,
        };
        self.error(format!("unknown {what} `{}`{hint}", self.text))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub key: Word<'a>,
    pub value: Option<Word<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Watch {
    pub address: u64,
    pub bytes: Option<u64>,
    /// `perf_event_attr::bp_type`.
    pub access: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    /// An event, or the PMU that the settings are for.
    Name(Word<'a>),
    /// Either word may be a pattern.
    Tracepoints {
        system: Word<'a>,
        event: Word<'a>,
    },
    Code {
        kind: u32,
        config: u64,
    },
    Breakpoint(Watch),
}

pub(crate) struct EventSyntax<'a> {
    pub whole: &'a str,
    /// All of it but the modifiers.
    pub name: Word<'a>,
    pub form: Form<'a>,
    pub settings: Option<Vec<Setting<'a>>>,
    pub modifiers: Modifiers,
}

impl EventSyntax<'_> {
    pub fn is_pattern(&self) -> bool {
        matches!(self.form, Form::Tracepoints { .. }) && self.name.text.contains(WILDCARDS)
    }
}
