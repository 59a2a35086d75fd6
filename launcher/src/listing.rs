//! What `doctor`, `list` and `stat` share in how they print.

use std::io::{ErrorKind, Write};

use gpuprof_report::view::format::plain;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn print(text: &str) -> std::io::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

pub fn json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    serde_json::to_string_pretty(value).map(|text| text + "\n")
}

/// Distinct reasons, numbered from 1 as they are met, so that a long one is printed once.
#[derive(Default)]
pub struct Footnotes(Vec<String>);

impl Footnotes {
    /// The mark that refers to `reason`.
    pub fn mark(&mut self, reason: &str) -> String {
        let known = self.0.iter().position(|known| known == reason);
        let place = known.unwrap_or_else(|| {
            self.0.push(reason.to_owned());
            self.0.len() - 1
        });
        format!("[{}]", place + 1)
    }

    pub fn text(&self) -> String {
        let line = |(number, reason): (usize, &String)| format!("  [{number}] {}\n", plain(reason));
        (1..).zip(&self.0).map(line).collect()
    }
}
