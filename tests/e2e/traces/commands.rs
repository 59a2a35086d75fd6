//! Traces stand wherever a profile's folder can.

use serde_json::Value;

use super::made::{GEMM, STEPS, Trace, gzip, save, training};
use crate::exports::assert_all_agree;
use crate::harness::{Run, Sandbox};

fn with_trace() -> Sandbox {
    let sandbox = Sandbox::new();
    save(&sandbox, "a.json.gz", gzip(training()));
    sandbox
}

#[test]
fn every_view_opens_one_and_keeps_its_names_as_text() {
    let sandbox = Sandbox::new();
    let name = r"<img src=x>\u001b[2J";
    save(&sandbox, "a.json", training().replace(GEMM, name));
    for format in ["text", "markdown", "html"] {
        let words = ["report", "a.json", "--all", "-f", format, "-o", "out"];
        sandbox.gpuprof(&words).succeeds();
        let out = std::fs::read_to_string(sandbox.path("out")).unwrap();
        assert!(!out.contains('\u{1b}'), "{format}");
        assert_eq!(out.contains("<img src=x>"), format != "html", "{format}");
        assert_eq!(out.contains("`<img src=x>"), format == "markdown");
    }
    let words = ["report", "a.json", "--kernel", "add_scaled"];
    let detail = sandbox.gpuprof(&words).succeeds().stdout;
    assert!(detail.contains("train.py:12"), "{detail}");
}

#[test]
fn a_trace_can_be_cut() {
    let sandbox = with_trace();
    for (part, launches) in [
        (["--steps", "11-12"], 10),
        (["--range", "Optimizer.step#SGD.step"], STEPS),
        (["--from", "3ms"], 5),
    ] {
        let report = sandbox.report(&["a.json.gz", part[0], part[1]]);
        assert_eq!(report.0["summary"]["launches"], launches, "{part:?}");
    }
}

#[test]
fn diff_gates_on_traces() {
    let (sandbox, mut faster) = (with_trace(), Trace::new());
    (0..STEPS).for_each(|step| faster.step(step, 100));
    save(&sandbox, "b.json", faster.text());
    save(&sandbox, "cut.json", &training()[..2_000]);
    for (old, new, code) in [
        ("a.json.gz", "a.json.gz", 0),
        ("a.json.gz", "b.json", 0),
        ("b.json", "a.json.gz", 1),
        ("b.json", "cut.json", 2),
    ] {
        let ran = sandbox.gpuprof(&["diff", old, new]).run();
        assert_eq!(ran.status.code(), Some(code), "{old} {new}: {ran:?}");
    }
    let ran = sandbox
        .gpuprof(&["diff", "b.json", "a.json.gz", "-f", "json"])
        .run();
    assert_eq!(
        ran.stdout.parse::<Value>().unwrap()["kernels"][0]["name"],
        GEMM
    );
}

#[test]
fn folded_stacks_go_from_python_to_the_kernel() {
    let words = ["export", "a.json.gz", "--format", "folded", "-o", "-"];
    let folded = with_trace().gpuprof(&words).succeeds().stdout;
    let line = folded.lines().find(|line| line.contains(GEMM)).unwrap();
    let places = ["step", "forward", "aten::addmm", GEMM, " 800000"].map(|it| line.find(it));
    assert!(places[0].is_some() && places.is_sorted(), "{line}");
}

#[test]
#[ignore = "needs the exports' readers: run tests/run-heavy"]
fn every_export_agrees_with_the_report() {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        let text = Trace::rank(rank, 2).trained().text();
        // The report folds numbered ranges into one row, and exports do not.
        let text = (10..10 + STEPS).fold(text, |text, step| text.replace(&format!("#{step}"), ""));
        save(&sandbox, &format!("profile/{rank}.json"), text);
    }
    assert_all_agree(&sandbox, &[]);
}
