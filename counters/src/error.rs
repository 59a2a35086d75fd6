//! A mistake in an event list, shown under the character at fault.

use std::fmt;

/// How many characters of the list are shown on each side of the mistake.
const CONTEXT_CHARS: usize = 60;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EventError {
    pub message: String,
    /// The whole list, as typed.
    pub text: String,
    /// The byte of `text` at fault; its length where something is missing at the end.
    pub at: usize,
    /// The name, if the mistake is that the host has no event of that name.
    pub unknown_event: Option<String>,
}

impl EventError {
    pub(crate) fn new(text: &str, at: usize, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            text: text.to_owned(),
            at,
            unknown_event: None,
        }
    }
}

impl fmt::Display for EventError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = self
            .text
            .split_at_checked(self.at)
            .unwrap_or((&self.text, ""));
        let hidden = before.chars().count().saturating_sub(CONTEXT_CHARS);
        let shown: String = before
            .chars()
            .skip(hidden)
            .chain(after.chars().take(CONTEXT_CHARS))
            .map(|c| if c.is_control() { '\u{fffd}' } else { c })
            .collect();
        let column = before.chars().count() - hidden;
        write!(f, "{}\n  {shown}\n  {:column$}^", self.message, "")
    }
}

impl std::error::Error for EventError {}

/// "; did you mean ...?" with up to three of `known` that are close to `typed`, or nothing.
pub(crate) fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_ascii_lowercase();
    let limit = (typed.len() / 3).max(2);
    let mut close: Vec<(usize, &str)> = known
        .into_iter()
        .filter_map(|name| {
            let lower = name.to_ascii_lowercase();
            let distance = strsim::osa_distance(&typed, &lower);
            (distance <= limit || (typed.len() >= 3 && lower.contains(&typed)))
                .then_some((distance, name))
        })
        .collect();
    close.sort_unstable();
    close.dedup();
    let names: Vec<&str> = close.iter().take(3).map(|&(_, name)| name).collect();
    if names.is_empty() {
        String::new()
    } else {
        format!("; did you mean {}?", names.join(", "))
    }
}
