//! Sticky errors.

use serde_json::Value;

use super::job::{is_in, rows, status, texts};
use crate::harness::{Ran, Run, Sandbox};

fn fail(sandbox: &Sandbox, capture: &str, arguments: [&str; 2]) -> (Ran, Value) {
    let program = sandbox.compile("status/fault.c", &[]);
    let alone = sandbox.standin(&program).args(arguments).run();
    let ran = sandbox
        .record(&["--capture", capture, &program])
        .args(arguments)
        .run();
    assert_eq!(ran.stdout, format!("{0}\n{0}\n", arguments[0]));
    assert!(ran.stdout == alone.stdout && !ran.status.success());
    let failures = sandbox.report(&[]).0["failures"].clone();
    assert_eq!(rows(&failures).len(), 1, "{failures:#}");
    (ran, failures[0].clone())
}

#[test]
fn a_sticky_error_leads_every_view_with_its_call_and_its_suspects() {
    let sandbox = Sandbox::new();
    let (ran, failure) = fail(&sandbox, "all", ["700", "sync"]);
    assert_eq!(
        [&failure["error"], &failure["call"]],
        ["CUDA_ERROR_ILLEGAL_ADDRESS", "cuCtxSynchronize"]
    );
    assert!(is_in(&failure, "check_result"), "{failure:#}");
    // The last flush has cleared `slow`, whose record the dead kernel held back.
    assert_eq!(texts(&failure["suspects"], "kernel"), ["scatter", "next"]);
    assert!(is_in(&failure["suspects"][0], "scatter_rows"));

    let view = |words: &[&str]| sandbox.gpuprof(&["report"]).args(words).succeeds();
    for text in [
        ran.stderr,
        view(&[]).stdout,
        view(&["--kernel", "done"]).stdout,
        view(&["--format", "markdown"]).stdout,
        view(&["--format", "csv"]).stderr,
        status(&sandbox).succeeds().stdout,
    ] {
        let mut lines = text.lines().filter(|line| !line.is_empty());
        let body = lines.find(|line| !line.contains("gpuprof") && !line.contains("Stand-in"));
        assert!(
            body.unwrap()
                .contains("CUDA failed: a kernel accessed an illegal address"),
            "{text}"
        );
        assert!(
            text.contains("suspects, not proof") && text.contains("scatter"),
            "{text}"
        );
    }
}

#[test]
fn between_windows_the_ring_gives_the_suspects_whichever_call_fails() {
    for (by, call, suspects) in [
        ("sync", "cuCtxSynchronize", &["slow", "scatter", "next"][..]),
        ("launch", "cuLaunchKernel", &["scatter"]),
    ] {
        let (_, failure) = fail(&Sandbox::new(), "request", ["710", by]);
        assert_eq!(
            [&failure["error"], &failure["call"]],
            ["CUDA_ERROR_ASSERT", call]
        );
        assert_eq!(texts(&failure["suspects"], "kernel"), suspects);
        assert!(is_in(&failure, "check_result"), "{failure:#}");
        assert!(
            rows(&failure["suspects"])
                .iter()
                .all(|it| is_in(it, "main"))
        );
    }
}

#[test]
fn an_error_that_is_not_sticky_is_no_failure() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("status/fault.c", &[]);
    assert_eq!(
        sandbox.record(&[&program, "1", "sync"]).run().stdout,
        "1\n1\n"
    );
    assert!(sandbox.report(&[]).rows("failures").is_empty());
}
