//! Every figure in the text is the JSON's. The figures of a table's row must all be those of one
//! JSON object, so a number that is merely somewhere in the report does not pass.

use std::collections::BTreeSet;

use gpuprof_report::model::{GpuMetric, Share};
use gpuprof_report::view::format::{bytes, count, dimensions, duration, percent};
use serde_json::Value;

use crate::harness::{Run, Sandbox, in_tests};
use crate::schema::write_training_job;

type Figures = BTreeSet<String>;

const UNITS: [&str; 14] = [
    "ns", "µs", "ms", "s", "B", "kB", "MB", "GB", "TB", "kB/s", "MB/s", "GB/s", "TB/s", "G/s",
];

/// Numbers that stand as words, with their units. How many rows were left out is no figure.
fn figures(text: &str) -> Figures {
    let text = text
        .replace(['\\', '`', '*', '|'], "")
        .replace("&lt;", "<")
        .replace("&gt;", ">");
    let words: Vec<&str> = (text.split_whitespace())
        .map(|word| {
            word.trim_start_matches(['(', '~', '+', '-'])
                .trim_end_matches([')', '.', ',', ';', ':'])
        })
        .collect();
    let figure = |(at, word): (usize, &&str)| {
        let number = word.trim_start_matches(['±', '<', '>']);
        let is_number = number.starts_with(|c: char| c.is_ascii_digit())
            && number
                .chars()
                .all(|c| c.is_ascii_digit() || ",.×%".contains(c));
        match words.get(at + 1) {
            _ if !is_number => None,
            Some(&"more") => None,
            Some(unit) if UNITS.contains(unit) => Some(format!("{word} {unit}")),
            _ => Some(word.to_string()),
        }
    };
    words.iter().enumerate().filter_map(figure).collect()
}

/// The ways in which a number may be shown, by the unit that its field's name gives.
fn forms(field: &str, number: f64) -> Vec<String> {
    match GpuMetric::ALL
        .into_iter()
        .find(|metric| metric.key() == field)
    {
        Some(metric) => vec![metric.shown(number)],
        None if field == "noise_ns" => vec![format!("±{}", duration(number.round() as u64))],
        None if field.ends_with("_ns") => vec![duration(number.round() as u64)],
        None if field == "bytes_per_s" => vec![bytes(number as u64) + "/s"],
        None if field.contains("bytes") => vec![bytes(number as u64)],
        None if field == "noise" => vec![format!("±{}", percent(number))],
        None if field.contains("share") || field == "value" => vec![percent(number)],
        None => vec![count(number as u64), number.to_string()],
    }
}

/// The figures of a value, without those of its lists' rows. Each row's are added to `rows`.
fn gather(field: &str, value: &Value, rows: &mut Vec<Figures>) -> Figures {
    match value {
        Value::Null | Value::Bool(_) => Figures::new(),
        Value::Number(number) => forms(field, number.as_f64().unwrap()).into_iter().collect(),
        Value::String(text) => figures(text),
        Value::Array(_) if ["grid", "block"].contains(&field) => {
            [dimensions(serde_json::from_value(value.clone()).unwrap())].into()
        }
        Value::Array(items) => {
            for item in items {
                let row = gather(field, item, rows);
                rows.push(row);
            }
            [count(items.len() as u64)].into()
        }
        Value::Object(fields) => {
            let mut own: Figures = (fields.iter())
                .flat_map(|(field, value)| gather(field, value, rows))
                .collect();
            if let [Some(value), Some(low), Some(high)] =
                ["value", "low", "high"].map(|part| value[part].as_f64())
            {
                own.insert(Share { value, low, high }.margin());
            }
            // A call site's row names its kernel, if it has only one.
            own.extend(
                value["kernels"][0]["name"]
                    .as_str()
                    .map(figures)
                    .unwrap_or_default(),
            );
            own
        }
    }
}

/// The lines of a Markdown report whose figures the JSON does not have, and how many figures there were.
fn faults<'a>(markdown: &'a str, json: &Value) -> (Vec<&'a str>, usize) {
    let mut rows = Vec::new();
    let top = gather("", json, &mut rows);
    let anywhere: Figures = rows.iter().flatten().chain(&top).cloned().collect();
    rows.push(top);
    let (mut faults, mut seen, mut titles) = (Vec::new(), 0, Vec::new());
    for line in markdown.lines() {
        let cells: Vec<&str> = line
            .strip_prefix("| ")
            .map_or(Vec::new(), |row| row.split(" | ").collect());
        if cells.is_empty() || titles.is_empty() {
            titles = cells.clone();
        }
        // Source text is the user's, and the lines around those with samples have nothing else.
        let own = cells
            .iter()
            .zip(&titles)
            .filter(|(_, title)| !title.starts_with("Source"));
        let shown = match cells.first() {
            None => figures(line),
            Some(_)
                if titles[0] == "Samples"
                    && !cells.iter().take(4).any(|cell| cell.ends_with('%')) =>
            {
                continue;
            }
            Some(_) => own.flat_map(|(cell, _)| figures(cell)).collect(),
        };
        seen += shown.len();
        // A kernel without lines has a row of stalls and a row of offsets, each from many objects.
        let holds = match titles.first() {
            None | Some(&"Of") => shown.is_subset(&anywhere),
            Some(_) => rows.iter().any(|row| shown.is_subset(row)),
        };
        faults.extend((!holds).then_some(line));
    }
    (faults, seen)
}

/// `command` makes a report or a comparison.
#[track_caller]
fn assert_agree(sandbox: &Sandbox, command: &[&str]) {
    let shown = |format: &str, more: &[&str]| {
        sandbox
            .gpuprof(command)
            .args(["--format", format])
            .args(more)
            .run()
            .stdout
    };
    let json: Value = serde_json::from_str(&shown("json", &[])).unwrap();
    for rows in [&[][..], &["--all"]] {
        let markdown = shown("markdown", rows);
        let (faults, seen) = faults(&markdown, &json);
        assert!(
            faults.is_empty() && seen >= 8,
            "{command:?} {rows:?}, {seen} figures: {faults:#?}"
        );
        let (text, known) = (figures(&shown("text", rows)), figures(&markdown));
        let others: Vec<_> = text.difference(&known).collect();
        assert!(
            !text.is_empty() && others.is_empty(),
            "{command:?} {rows:?}: only the text has {others:?}"
        );
    }
}

#[track_caller]
pub fn assert_reports_agree(sandbox: &Sandbox, folder: &str) {
    assert_agree(sandbox, &["report", folder]);
    assert_agree(sandbox, &["report", folder, "--kernel", "*"]);
}

#[test]
fn every_recording_shows_only_the_figures_of_its_json() {
    let mut recordings = 0;
    for entry in std::fs::read_dir(in_tests("recordings")).unwrap() {
        let path = entry.unwrap().path();
        if path.join("tape.jsonl").exists() || path.extension().is_some_and(|kind| kind == "xz") {
            let sandbox = Sandbox::new();
            println!("{}", path.display());
            sandbox.replay(path.to_str().unwrap()).succeeds();
            assert_reports_agree(&sandbox, "profile");
            recordings += 1;
        }
    }
    assert!(recordings >= 16, "{recordings}");
}

#[test]
fn so_do_ranks_ranges_and_counters() {
    let sandbox = Sandbox::new();
    write_training_job(&sandbox);
    assert_reports_agree(&sandbox, "job");
    let program = sandbox.compile("long_kernels.c", &[]);
    sandbox.record(&["--gpu-counters", &program]).succeeds();
    assert_reports_agree(&sandbox, "profile");
}

#[test]
fn so_does_memory() {
    let sandbox = Sandbox::new();
    sandbox.profile("memory.c", &["--capture", "request", "--", "leak"]);
    assert_agree(&sandbox, &["report", "profile"]);
}

#[test]
fn so_does_a_comparison() {
    let sandbox = Sandbox::new();
    sandbox.replay("jit-source").succeeds();
    std::fs::rename(sandbox.path("profile"), sandbox.path("old")).unwrap();
    sandbox.replay("jit-debug").succeeds();
    assert_agree(&sandbox, &["diff", "old", "profile"]);
}

#[test]
fn a_figure_in_the_wrong_row_is_noticed() {
    let sandbox = Sandbox::new();
    sandbox.replay("lines").succeeds();
    let markdown = sandbox
        .gpuprof(&["report", "profile", "-f", "markdown"])
        .succeeds()
        .stdout;
    let mut json = sandbox.report(&["profile"]).0;
    for table in ["/kernels", "/phases/0/kernels"] {
        let kernels = json.pointer_mut(table).unwrap().as_array_mut().unwrap();
        let [first, second, ..] = &mut kernels[..] else {
            panic!("the recording has several kernels");
        };
        std::mem::swap(&mut first["share"], &mut second["share"]);
    }
    assert_eq!(faults(&markdown, &json).0.len(), 2);
}
