//! What stands in the way of profiling one program.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use object::{Object, ReadCache};

use super::child::Runner;
use super::finding::{Component, Finding, Reason};
use super::probe::Probe;

pub fn components(runner: Runner, program: &Path) -> Vec<Component> {
    let interpreter = interpreter(program);
    let executable = interpreter.as_deref().unwrap_or(program);
    let preloading = match crate::program::obstacle(executable) {
        Some(notice) => Err(notice.into()),
        None => Ok(format!("{} takes LD_PRELOAD", executable.display())),
    };
    let mut components = vec![
        Component::new("program: preloading", preloading),
        Component::new(
            "program: GPU line info",
            runner.ask(Probe::LineInfo, executable),
        ),
    ];
    if interpreter.is_none() {
        components.push(Component::new(
            "program: host line info",
            host_lines(program),
        ));
    }
    components
}

/// The program that a script's `#!` line runs, looking through `env`.
pub fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut line = String::new();
    BufReader::new(File::open(script).ok()?.take(256))
        .read_line(&mut line)
        .ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    let first = Path::new(words.next()?);
    if first.ends_with("env") {
        which::which(words.find(|word| !word.starts_with('-') && !word.contains('='))?).ok()
    } else {
        Some(first.to_owned())
    }
}

fn host_lines(program: &Path) -> Finding {
    let unreadable = |error: &dyn std::fmt::Display| {
        Reason::new(
            "program_unreadable",
            format_args!("It cannot be read as an ELF file: {error}"),
            "Name the executable itself",
        )
    };
    let cache = ReadCache::new(File::open(program).map_err(|error| unreadable(&error))?);
    let file = object::File::parse(&cache).map_err(|error| unreadable(&error))?;
    let lost = match (
        file.section_by_name(".debug_line"),
        file.gnu_debuglink().ok().flatten(),
        file.symbol_table(),
    ) {
        (Some(_), ..) => return Ok("it has debug info".into()),
        (None, Some((name, _)), _) => {
            return Ok(format!(
                "its debug info is in {}, where that is installed",
                String::from_utf8_lossy(name)
            ));
        }
        (None, None, Some(_)) => {
            "It has no debug info, so its host functions have names but no lines"
        }
        (None, None, None) => {
            "It is stripped, so most of its host functions have neither names nor lines"
        }
    };
    Err(Reason::new(
        "no_host_lines",
        lost,
        "Rebuild with `-g`, and do not strip it",
    ))
}
