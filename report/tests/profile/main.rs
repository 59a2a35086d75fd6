//! Loading, analyses and views, on made-up profiles with known answers.

mod arbitrary;
mod builds;
mod callers;
mod causes;
mod character;
mod diff;
mod files;
mod findings;
mod gains;
mod helpers;
mod idle;
mod kernels;
mod labels;
mod lines;
mod memory;
mod observed;
mod operators;
mod ranges;
mod ranks;
mod similar;
mod status;
mod steps;
mod views;
mod waiting;

use gpuprof_report::analysis::{self, Context, Request};
use gpuprof_report::model::{Kernel, Profile};
use gpuprof_report::types::{Needs, Report};
use gpuprof_report::view;

const US: u64 = 1_000;
const MS: u64 = 1_000_000;

fn kernel<'a>(profile: &'a Profile, name: &str) -> &'a Kernel {
    let found = profile.kernels.iter().find(|kernel| kernel.name == name);
    found.unwrap_or_else(|| panic!("no kernel is named {name}"))
}

fn codes(profile: &Profile) -> Vec<&str> {
    profile
        .notes
        .iter()
        .map(|note| note.code.as_str())
        .collect()
}

fn note<'a>(profile: &'a Profile, code: &str) -> &'a str {
    let found = profile.notes.iter().find(|note| note.code == code);
    &found
        .unwrap_or_else(|| panic!("no {code} among {:?}", codes(profile)))
        .message
}

/// The flags of `gpuprof report`.
#[derive(Default)]
struct Options {
    kernel: Option<String>,
    all: bool,
}

fn report(profile: &Profile, options: &Options, needs: Needs) -> Report {
    let kernel = options.kernel.clone();
    analysis::report(&Context::new(profile, Request { kernel, needs }).unwrap())
}

fn whole(profile: &Profile) -> Report {
    report(profile, &Options::default(), Needs::DETAILS)
}

fn json(profile: &Profile) -> serde_json::Value {
    serde_json::to_value(whole(profile)).unwrap()
}

fn document(profile: &Profile, options: &Options) -> view::document::Document {
    let shown = view::Options { all: options.all };
    let needs = view::sections::needs(shown, options.kernel.is_some(), false);
    view::sections::report(&report(profile, options, needs), shown)
}

fn written(write: impl FnOnce(&mut dyn std::io::Write) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// Without gpuprof's own styles, but with any other escape code.
fn text(profile: &Profile, options: &Options) -> String {
    let styled = written(|out| {
        view::text::write(&document(profile, options), view::text::DEFAULT_WIDTH, out)
    });
    ["0", "1", "2", "31", "33", "36"]
        .iter()
        .fold(styled, |text, code| {
            text.replace(&format!("\x1b[{code}m"), "")
        })
}

/// As text, Markdown, CSV and JSON.
fn all_views(profile: &Profile, options: &Options) -> [String; 4] {
    [
        text(profile, options),
        written(|out| view::markdown::write(&document(profile, options), out)),
        written(|out| view::csv::write(&report(profile, options, Needs::default()), out)),
        written(|out| view::json::write(&report(profile, options, Needs::DETAILS), out)),
    ]
}
