//! `gpuprof export`. Each format is opened with its own reader, and compared with the JSON report.

mod bad_input;
mod failures;
mod folded;
mod host;
mod memory;
mod omissions;
mod otf2;
mod parquet;
mod parquet_report;
mod perfetto;
mod pprof;
mod runs;
mod timeline;

use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::process::Command;

use serde_json::Value;

use crate::harness::{Report, Run, Sandbox, in_tests};
use crate::nvtx::{header_flag, tools};

const FORMATS: [&str; 5] = ["perfetto", "pprof", "folded", "otf2", "parquet"];

/// Writes `profile` to a file or folder that is named after the format.
fn export(sandbox: &Sandbox, format: &str) -> Command {
    sandbox.gpuprof(&["export", "profile", "--format", format, "-o", format])
}

/// Records two ranks of `job.c`, each on a GPU of its own.
fn job(options: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("exports/job.c", &[&header_flag()]);
    let ranks = "for rank in 0 1; do RANK=$rank WORLD_SIZE=2 ./job & done; wait";
    sandbox
        .record(options)
        .args(["--", "sh", "-c", ranks])
        .env("STANDIN_DEVICES", "2")
        .succeeds();
    sandbox
}

/// Leaves an export of each format in the sandbox.
pub fn assert_all_agree(sandbox: &Sandbox, selection: &[&str]) -> Report {
    let report = sandbox.report(&[&["profile"], selection].concat());
    assert!(!report.rows("kernels").is_empty());
    for format in FORMATS {
        export(sandbox, format).args(selection).succeeds();
    }
    perfetto::assert_agrees(sandbox, &report);
    pprof::assert_agrees(sandbox, &report);
    folded::assert_agrees(sandbox, &report);
    otf2::assert_agrees(sandbox, &report);
    parquet::assert_agrees(sandbox, &report);
    report
}

fn python(sandbox: &Sandbox, script: &str) -> Command {
    let mut python = sandbox.command(format!("{}/venv/bin/python", tools()));
    python.arg(in_tests("programs/exports").join(script));
    python
}

/// 0 for null.
#[track_caller]
fn number(value: &Value) -> u64 {
    if value.is_null() {
        0
    } else {
        value.as_u64().unwrap()
    }
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// Adds up by key, and leaves out sums of 0.
fn sums<K: Ord, V: AddAssign + Default + PartialEq>(
    items: impl IntoIterator<Item = (K, V)>,
) -> BTreeMap<K, V> {
    let mut sums = BTreeMap::new();
    for (key, value) in items {
        *sums.entry(key).or_default() += value;
    }
    sums.retain(|_, sum| *sum != V::default());
    sums
}

/// A field of the report's kernels, by their names as a format writes them.
fn by_kernel(
    report: &Report,
    field: &str,
    written: impl Fn(&str) -> String,
) -> BTreeMap<String, u64> {
    let kernels = report.rows("kernels").iter();
    sums(kernels.map(|kernel| (written(text(&kernel["name"])), number(&kernel[field]))))
}

/// With control characters as escapes.
fn plain(name: &str) -> String {
    gpuprof_report::view::format::plain(name).into()
}
