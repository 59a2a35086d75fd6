//! `gpuprof report` as a user meets it.

use std::process::Stdio;

use crate::harness::{Run, Sandbox, in_tests};

fn source_map() -> String {
    format!("/src/samples={}", in_tests("recordings/src").display())
}

#[test]
fn the_summary_fits_a_screen_and_its_last_line_works() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .replay("lines")
        .args(["--source-map", &source_map()])
        .succeeds();
    let summary = sandbox.gpuprof(&["report"]).succeeds().stdout;
    assert!(ran.stderr.ends_with(&summary), "{}\n{summary}", ran.stderr);
    assert!(
        summary.lines().count() <= 55 && summary.lines().all(|line| line.chars().count() <= 120),
        "{summary}"
    );
    for expected in [
        "Bound by the GPU",
        "math_bound",
        "truth.cu:19 from 24",
        "line 31 waits for the global load on line 29",
    ] {
        assert!(summary.contains(expected), "{expected} in {summary}");
    }

    let next = summary
        .lines()
        .last()
        .unwrap()
        .strip_prefix("Next: gpuprof ")
        .unwrap();
    let detail = sandbox
        .gpuprof(&next.split(' ').collect::<Vec<_>>())
        .succeeds()
        .stdout;
    assert!(
        detail.contains("__global__ void math_bound") && detail.contains("↳ truth.cu:19"),
        "{detail}"
    );
}

#[test]
fn pytorchs_kernels_get_short_distinct_names() {
    let sandbox = Sandbox::new();
    sandbox.replay("train.tar.xz").succeeds();
    let report = sandbox.report(&[]);
    let names: std::collections::BTreeSet<&str> = report
        .rows("kernels")
        .iter()
        .map(|kernel| kernel["name"].as_str().unwrap())
        .collect();
    assert_eq!(names.len(), 48);
    assert!(
        names
            .iter()
            .all(|name| name.len() <= 110 && !name.contains("::") && !name.contains('[')),
        "{names:#?}"
    );
    assert!(
        names.contains("FillFunctor") && names.iter().all(|name| !name.contains("elementwise")),
        "{names:#?}"
    );
}

#[test]
fn output_goes_where_it_is_sent_with_colour_only_when_wanted() {
    let sandbox = Sandbox::new();
    sandbox.replay("jit-tiny").succeeds();
    for format in ["text", "json", "csv", "markdown"] {
        let piped = sandbox
            .gpuprof(&["report", "--format", format])
            .succeeds()
            .stdout;
        let saved = sandbox
            .gpuprof(&["report", "--format", format, "-o", "my report"])
            .env("CLICOLOR_FORCE", "1")
            .succeeds();
        assert_eq!(
            (
                saved.stdout.as_str(),
                &std::fs::read_to_string(sandbox.path("my report")).unwrap()
            ),
            ("", &piped)
        );
        assert!(piped.contains("matmul") && !piped.contains('\x1b'));
    }
    let coloured = |no_color| {
        sandbox
            .gpuprof(&["report"])
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color)
            .succeeds()
            .stdout
            .contains('\x1b')
    };
    assert_eq!((coloured(""), coloured("1")), (true, false));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let closed = sandbox
        .gpuprof(&["report"])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((closed.status.code(), closed.stderr.len()), (Some(0), 0));
}

#[test]
fn mistakes_get_their_cure_and_leave_the_output_file_alone() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("kept"), "old").unwrap();
    let refused = |arguments: &[&str], expected: &str| {
        let ran = sandbox.gpuprof(&["report"]).args(arguments).run();
        assert!(
            ran.status.code() == Some(2) && ran.stderr.contains(expected),
            "{ran:?}"
        );
    };
    refused(&[], "record one with `gpuprof PROGRAM`");
    refused(&["kept"], "kept is not a gpuprof profile");
    sandbox.replay("jit-tiny").succeeds();
    refused(
        &["--kernel", "matmal", "-o", "kept"],
        "the nearest are matmul",
    );
    refused(&["--rank", "1"], "no rank 1");
    refused(&["--range", "step"], "the program marked none");
    refused(&["--source-map", "nowhere"], "expected FROM=TO");
    refused(
        &["-o", "absent/report.txt"],
        "cannot write absent/report.txt",
    );
    assert_eq!(
        std::fs::read_to_string(sandbox.path("kept")).unwrap(),
        "old"
    );
}

#[test]
fn a_source_map_finds_text_after_the_run() {
    let sandbox = Sandbox::new();
    sandbox.replay("jit-source").succeeds();
    let text = |arguments: &[&str]| {
        sandbox.report(arguments).kernel("matmul")["lines"][0]["text"].is_string()
    };
    assert_eq!(
        (text(&[]), text(&["--source-map", &source_map()])),
        (false, true)
    );
}
