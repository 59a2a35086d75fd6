//! Source that was never a file, in the report.

use std::collections::BTreeSet;

use super::*;
use crate::harness::Report;

fn source(statement: &str) -> String {
    format!(
        "#include \"parts/wave.h\"\nextern \"C\" __global__ void work(float *x) {{\n{statement}\n}}\n"
    )
}

fn profile(options: &[&str], image: &str, statements: &[&str]) -> Report {
    let sandbox = Sandbox::new();
    let program = linked(&sandbox, "in_memory.c", NVRTC, &[]);
    let sources = statements.iter().map(|statement| source(statement));
    let mut command = sandbox.record(options);
    command.args([&program, image]).args(sources).succeeds();
    sandbox.report(&["--all"])
}

/// The texts shown for a line of the build that was launched this many times.
fn texts<'a>(report: &'a Report, launches: u64, file: &str, line: u64) -> Vec<Option<&'a str>> {
    let kernel = report
        .rows("kernels")
        .iter()
        .find(|kernel| kernel["launches"] == launches);
    let rows = kernel.unwrap()["lines"].as_array().unwrap().iter();
    let rows =
        rows.filter(|row| row["file"].as_str().unwrap().ends_with(file) && row["line"] == line);
    let texts: BTreeSet<_> = rows
        .map(|row| row["text"].as_str().map(str::trim))
        .collect();
    texts.into_iter().collect()
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn programs_of_one_name_each_show_their_own_text() {
    let statements = ["*x = wave(x[1]) + 1;", "*x = wave(x[2]) * 3; // é"];
    for image in ["cubin", "ptx"] {
        let report = profile(&[], image, &statements);
        for (launches, statement) in (1..).zip(statements) {
            assert_eq!(
                texts(&report, launches, "default_program", 3),
                [Some(statement)],
                "{image}"
            );
            assert_eq!(
                texts(&report, launches, "parts/wave.h", 2),
                [Some("return __sinf(x);")]
            );
        }
    }
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn texts_that_give_the_same_code_are_not_guessed_at() {
    let report = profile(&[], "cubin", &["*x = 1; // one", "\n*x = 1; // two"]);
    assert_eq!(texts(&report, 1, "default_program", 3), [None]);
    assert_eq!(texts(&report, 2, "default_program", 4), [None]);
    assert!(report.has_note("jit_source_uncertain"));
}

#[test]
#[ignore = "needs NVRTC: run tests/run-heavy"]
fn no_source_keeps_line_numbers_alone() {
    let report = profile(&["--no-source"], "cubin", &["*x = 1;"]);
    assert_eq!(texts(&report, 1, "default_program", 3), [None]);
}
