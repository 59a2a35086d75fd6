//! The `gpuprof` command.

mod cli;
mod cut;
mod demo;
mod diff;

mod doctor;
mod explain;
mod export;
mod gpu_names;
mod gpu_tests;
mod library;
mod list;
mod listing;
mod live;
mod manual;
mod message;
mod output;
mod program;
mod record;
mod report;
mod scratch;
mod stat;

use std::process::ExitCode;

use message::{FAILURE, say};

fn main() -> ExitCode {
    cli::parse().run().unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        ExitCode::from(FAILURE)
    })
}
