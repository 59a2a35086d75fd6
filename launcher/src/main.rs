//! The `gpuprof` command.

mod cli;
mod demo;
mod diff;

mod doctor;
mod explain;
mod export;
mod gpu_tests;
mod library;
mod list;
mod listing;
mod manual;
mod output;
mod program;
mod record;
mod report;
mod scratch;
mod stat;

use std::io::Write;
use std::process::ExitCode;

/// For a failure of gpuprof's own. 1 is left for a regression found by `diff`.
const FAILURE: u8 = 2;

fn main() -> ExitCode {
    cli::parse().run().unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        ExitCode::from(FAILURE)
    })
}

/// One line on stderr, which may be closed. Control characters in a path or a name stay text.
fn say(message: impl std::fmt::Display) {
    let shown = |c: char| {
        if c.is_control() && c != '\n' {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    let line = format!(
        "gpuprof: {}\n",
        message.to_string().chars().map(shown).collect::<String>()
    );
    std::io::stderr().write_all(line.as_bytes()).ok();
}
