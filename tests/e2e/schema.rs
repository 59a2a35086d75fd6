//! The published JSON Schemas against real reports.

use gpuprof_record::{Record, ThreadState};
use gpuprof_report::synthetic::Recording;

use crate::harness::{Ran, Run, Sandbox, in_tests};

fn check(sandbox: &Sandbox, schema: &str, reports: &[String]) -> Ran {
    let tools = std::env::var("TEST_TOOLS").expect("tests/run-heavy sets TEST_TOOLS");
    let mut python = sandbox.command(format!("{tools}/venv/bin/python"));
    python
        .arg(in_tests("programs/check_schema.py"))
        .arg(in_tests(&format!("../docs/{schema}.schema.json")));
    python.args(reports).run()
}

/// What no recording has: ranks, ranges, a cap, operators, and a stack borrowed from a thread that waits.
pub fn write_training_job(sandbox: &Sandbox) {
    for rank in 0..2 {
        let mut run = Recording::rank(rank, 2);
        let range = run.enter_range("step");
        run.range_span(range, 0, 9_000);
        let site = run.launch_site(&["step@train.py:3", "libtorch_cpu.so!at::_ops::add::call"]);
        let kernel = run.kernel("add");
        run.launch(site, kernel, 1_000, 500);
        run.host_samples(
            ThreadState::Running,
            &["step@train.py:4"],
            2_000..6_000,
            1_000,
        );
        for record in &mut run.records {
            if let Record::Stack(stack) = record {
                stack.borrowed = 1;
            }
        }
        run.push(Record::TimelineCapped { time_ns: 9_500 });
        run.end(10_000).write(&sandbox.path("job"));
    }
}

#[test]
#[ignore = "needs Python's jsonschema: run tests/run-heavy"]
fn reports_fit_the_schema_and_have_no_other_fields() {
    let sandbox = Sandbox::new();
    let mut reports = Vec::new();
    let mut keep = |folder: &str| {
        let file = format!("{}.json", reports.len());
        sandbox
            .gpuprof(&["report", folder, "-f", "json", "-o", &file])
            .succeeds();
        std::fs::remove_dir_all(sandbox.path(folder)).unwrap();
        reports.push(file);
    };
    for recording in ["cupti-12.9", "jit-ptx", "jit-off"] {
        sandbox.replay(recording).succeeds();
        keep("profile");
    }
    let program = sandbox.compile("long_kernels.c", &[]);
    for words in [&["--gpu-counters", &program][..], &["true"]] {
        sandbox.record(words).succeeds();
        keep("profile");
    }
    write_training_job(&sandbox);
    keep("job");
    let ran = check(&sandbox, "report", &reports);
    assert!(ran.status.success(), "{}", ran.stderr);

    let text = std::fs::read_to_string(sandbox.path(&reports[0])).unwrap();
    std::fs::write(
        sandbox.path(&reports[0]),
        text.replacen("\"symbol\":", "\"novel\": 1, \"symbol\":", 1),
    )
    .unwrap();
    let ran = check(&sandbox, "report", &reports);
    assert!(
        !ran.status.success() && ran.stderr.contains("'novel' was unexpected"),
        "{}",
        ran.stderr
    );
}

#[test]
#[ignore = "needs Python's jsonschema: run tests/run-heavy"]
fn a_comparison_fits_its_schema() {
    let sandbox = Sandbox::new();
    sandbox.replay("lines").succeeds();
    sandbox
        .gpuprof(&[
            "diff",
            "profile",
            "profile",
            "-f",
            "json",
            "-o",
            "diff.json",
        ])
        .succeeds();
    let ran = check(&sandbox, "diff", &["diff.json".into()]);
    assert!(ran.status.success(), "{}", ran.stderr);
}
