use serde_json::Value;

use super::recorded::Recorded;
use crate::harness::{Run, Sandbox};
use crate::host::thread_names;
use crate::nvtx::header_flag;

fn record(sandbox: &Sandbox, options: &[&str], steps: &str) -> Recorded {
    Recorded::built_with(sandbox, &[&header_flag(), "-DWITH_NVTX"], options, steps)
}

#[track_caller]
fn range<'a>(recorded: &'a Recorded, name: &str) -> &'a Value {
    let rows = recorded.report.rows("ranges");
    (rows.iter().find(|row| row["name"] == name))
        .unwrap_or_else(|| panic!("no {name} in {rows:#?}"))
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn without_cuda_every_range_is_kept_with_no_thread_or_descriptor() {
    let sandbox = Sandbox::new();
    let recorded = record(&sandbox, &[], "name push many pop stock");
    assert_eq!(range(&recorded, "inner")["count"], 150_000);
    assert_eq!(range(&recorded, "outer")["count"], 1);
    assert!(!recorded.report.has_note("nvtx_left_open"));
    assert_eq!(thread_names(&sandbox).last().unwrap(), "given");
    assert_eq!(
        recorded.ran.stdout,
        sandbox.standin("./outside").arg("stock").succeeds().stdout
    );
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn no_way_to_end_loses_a_range_or_one_that_is_open() {
    for ending in ["return", "kill", "raw-exit", "exec"] {
        let steps = format!("push pop push nap {ending}");
        let recorded = record(&Sandbox::new(), &["--no-host"], &steps);
        let outer = range(&recorded, "outer");
        assert_eq!(outer["count"], 2, "{ending}");
        assert!(
            outer["host_ns"].as_u64() > Some(150_000_000),
            "{ending}: {outer}"
        );
        recorded.report.note("nvtx_left_open");
    }
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn ranges_on_both_sides_of_the_hand_over_and_of_an_exec_count_once() {
    let recorded = record(&Sandbox::new(), &[], "push pop push cuda pop push pop");
    let outer = range(&recorded, "outer");
    assert_eq!([&outer["count"], &outer["launches"]], [3, 1]);
    assert!(!recorded.report.has_note("nvtx_left_open"));

    let recorded = record(&Sandbox::new(), &[], "push pop exec many exec push pop");
    assert_eq!(range(&recorded, "outer")["count"], 2);
    assert_eq!(range(&recorded, "inner")["count"], 150_000);
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn ranges_follow_the_window_before_cuda() {
    let recorded = record(
        &Sandbox::new(),
        &["--delay", "250ms"],
        "push pop nap push pop",
    );
    assert_eq!(range(&recorded, "outer")["count"], 1);
}
