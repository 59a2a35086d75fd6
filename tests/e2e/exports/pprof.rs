//! pprof profiles, read with `go tool pprof`.

use std::collections::BTreeMap;

use super::{by_kernel, export, job, list, number, plain, sums, text};
use crate::harness::{Report, Run, Sandbox};

pub fn pprof(sandbox: &Sandbox, options: &[&str]) -> String {
    let mut go = sandbox.command("go");
    let ran = go
        .args(["tool", "pprof"])
        .args(options)
        .arg("pprof")
        .succeeds();
    assert_eq!(ran.stderr, "");
    ran.stdout
}

/// Every row of `-top`: a name, its own value, and its value with what it calls.
pub fn top(sandbox: &Sandbox, options: &[&str]) -> Vec<(String, u64, u64)> {
    let shown = pprof(sandbox, &[&["-top", "-nodefraction=0"], options].concat());
    let row = |mut line: &str| {
        let [flat, _, _, cumulative, _] = [(); 5].map(|()| {
            let (cell, rest) = line.trim_start().split_once(' ').unwrap();
            line = rest;
            cell.trim_end_matches(char::is_alphabetic).to_owned()
        });
        let name = line
            .trim_start()
            .trim_end_matches(" (inline)")
            .trim_end_matches(" (partial-inline)");
        (
            name.into(),
            flat.parse().unwrap(),
            cumulative.parse().unwrap(),
        )
    };
    shown
        .lines()
        .skip_while(|line| !line.ends_with("cum%"))
        .skip(1)
        .map(row)
        .collect()
}

pub const TIME: &str = "-unit=ns";
const SAMPLES: &str = "-sample_index=samples";

pub fn assert_agrees(sandbox: &Sandbox, report: &Report) {
    for (option, field) in [(TIME, "gpu_time_ns"), (SAMPLES, "samples")] {
        let (rows, expected) = (top(sandbox, &[option]), by_kernel(report, field, plain));
        assert_eq!(
            rows.iter().map(|row| row.1).sum::<u64>(),
            expected.values().sum::<u64>()
        );
        let kernels = rows.into_iter().filter(|row| expected.contains_key(&row.0));
        assert_eq!(
            sums(kernels.map(|(name, _, value)| (name, value))),
            expected
        );
    }

    let lines = report
        .rows("kernels")
        .iter()
        .flat_map(|kernel| list(&kernel["lines"]));
    let place =
        |line: &serde_json::Value| format!(" {}:{}", plain(text(&line["file"])), line["line"]);
    let expected = sums(lines.map(|line| (place(line), number(&line["samples"]))));
    let rows = top(sandbox, &[SAMPLES, "-lines"]);
    let found = |place: &String| {
        rows.iter()
            .filter(|row| row.0.ends_with(place))
            .map(|row| row.1)
            .sum()
    };
    let found: BTreeMap<_, u64> = expected
        .keys()
        .map(|place| (place.clone(), found(place)))
        .collect();
    assert_eq!(found, expected);

    let total = |options: &[&str]| top(sandbox, options).iter().map(|row| row.1).sum::<u64>();
    let sampled: u64 = (report.rows("host").iter())
        .map(|row| number(&row["samples"]))
        .sum();
    if sampled > 0 {
        assert_eq!(total(&["-sample_index=host_samples"]), sampled);
    }
    if let Some(live_bytes @ 1..) = report.0["memory"]["live_bytes"].as_u64() {
        assert_eq!(total(&["-sample_index=inuse_space", "-unit=B"]), live_bytes);
    }

    let comments = pprof(sandbox, &["-comments"]);
    for note in report.rows("notes") {
        assert!(
            comments.contains(&plain(text(&note["message"]))),
            "{comments}"
        );
    }
}

#[test]
#[ignore = "needs Go and the NVTX headers: run tests/run-heavy"]
fn host_lines_have_the_gpu_time_that_they_launched() {
    let sandbox = job(&[]);
    let said = export(&sandbox, "pprof").succeeds().stderr;
    assert!(
        said.contains("is an estimate")
            && pprof(&sandbox, &["-comments"]).contains("is an estimate")
    );
    let rows = top(&sandbox, &[TIME, "-lines"]);
    for (function, line, ns) in [
        ("forward ", "job.c:19", 48_000_000),
        ("worker ", "job.c:27", 5_000_000),
        ("capture ", "job.c:36", 1_200_000),
    ] {
        let row = rows
            .iter()
            .find(|row| row.0.starts_with(function) && row.0.ends_with(line));
        assert_eq!(row.map(|row| (row.1, row.2)), Some((0, ns)), "{rows:#?}");
    }
}

#[test]
#[ignore = "needs Go and the NVTX headers: run tests/run-heavy"]
fn labels_tell_ranks_and_gpus_apart() {
    let sandbox = job(&[]);
    export(&sandbox, "pprof").succeeds();
    for (labels, ns) in [
        (&["-tagfocus=rank=^0$"][..], 24_000_000),
        (&["-tagfocus=gpu=^1$"], 24_000_000),
        (&["-tagfocus=rank=^1$", "-tagignore=gpu=^0$"], 24_000_000),
        (&["-tagfocus=rank=."], 48_000_000),
    ] {
        let rows = top(&sandbox, &[&[TIME], labels].concat());
        let large = rows.iter().find(|row| row.0 == "large");
        assert_eq!(large.map(|row| row.2), Some(ns), "{labels:?}");
    }
}

#[test]
#[ignore = "needs Go: run tests/run-heavy"]
fn inlined_device_functions_are_frames_and_source_can_be_listed() {
    let sandbox = Sandbox::new();
    sandbox.replay("lines").succeeds();
    export(&sandbox, "pprof").succeeds();
    let traces = pprof(&sandbox, &["-traces", "-lines", "-focus=math_bound"]);
    let frames: Vec<&str> = traces.lines().map(str::trim).collect();
    let is_call = |pair: &[&str]| {
        pair[0].ends_with("polish(float, int) /src/samples/truth.cu:19 (inline)")
            && pair[1] == "math_bound /src/samples/truth.cu:24"
    };
    assert!(frames.windows(2).any(is_call), "{traces}");

    let source = format!(
        "-source_path={}",
        crate::harness::in_tests("recordings/src").display()
    );
    let listed = pprof(
        &sandbox,
        &["-list=gather", "-trim_path=/src/samples", &source],
    );
    assert!(
        listed
            .lines()
            .any(|line| line.contains("ms") && line.contains("31:  out[i] = loaded * scale;")),
        "{listed}"
    );
}
