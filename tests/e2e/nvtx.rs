//! NVTX ranges. The programs use NVIDIA's header, which checks each of our table positions.

use std::collections::BTreeMap;

use crate::harness::{Report, Run, Sandbox};
use crate::host::thread_names;

pub fn tools() -> String {
    std::env::var("TEST_TOOLS").expect("TEST_TOOLS is not set")
}

pub fn header_flag() -> String {
    format!("-isystem{}/nvtx/nvidia/cu13/include", tools())
}

/// By `domain:name`, or the name alone, with the launches of the ranges within.
pub fn launches_by_range(report: &Report) -> BTreeMap<String, u64> {
    let mut launches = BTreeMap::new();
    for row in report.rows("ranges") {
        let domain = row["domain"]
            .as_str()
            .map(|domain| format!("{domain}:"))
            .unwrap_or_default();
        *launches
            .entry(domain + row["name"].as_str().unwrap())
            .or_default() += row["launches"].as_u64().unwrap();
    }
    launches
}

fn profile(sandbox: &Sandbox, mode: &str) -> Report {
    sandbox
        .record(&[&sandbox.compile("nvtx.c", &[&header_flag()]), mode])
        .succeeds();
    sandbox.report(&[])
}

#[track_caller]
fn assert_launches(report: &Report, expected: &[(&str, u64)]) {
    let expected = expected
        .iter()
        .map(|&(name, launches)| (name.to_owned(), launches))
        .collect();
    assert_eq!(launches_by_range(report), expected);
}

fn has_nvtx_note(report: &Report) -> bool {
    ["nvtx_unbalanced", "nvtx_left_open", "nvtx_too_many"]
        .iter()
        .any(|code| report.has_note(code))
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn every_form_of_range_gets_the_launches_inside_it() {
    let sandbox = Sandbox::new();
    let report = profile(&sandbox, "forms");
    let pushed = [
        ("before cuda", 7),
        ("época", 6),
        ("extended", 4),
        ("solver:solve", 16),
        ("mesh:refine", 48),
        ("(unnamed)", 0),
    ];
    let started = [
        ("first", 3),
        ("second", 6),
        ("third", 3),
        ("mesh:fourth", 5),
    ];
    assert_launches(&report, &[&pushed[..], &started].concat());
    assert!(!has_nvtx_note(&report));
    let chosen = sandbox.report(&["--range", "época"]);
    assert_eq!(chosen.launches("work"), 6);
    assert_eq!(chosen.kernel("work")["gpu_time_ns"], 600_000);
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_started_range_spans_threads_and_a_pushed_one_does_not() {
    let sandbox = Sandbox::new();
    let report = profile(&sandbox, "threads");
    assert_launches(&report, &[("request", 4), ("main only", 1)]);
    assert!(!has_nvtx_note(&report));
    let names = thread_names(&sandbox);
    assert!(
        ["the first thread", "trabajadór"]
            .iter()
            .all(|&name| names.contains(&name.into())),
        "{names:?}"
    );
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn unbalanced_ranges_are_noted_and_open_ones_are_kept() {
    let report = profile(&Sandbox::new(), "unbalanced");
    assert_launches(
        &report,
        &[("deep", 0), ("never ended", 7), ("never popped", 7)],
    );
    assert!(
        report
            .rows("ranges")
            .iter()
            .all(|row| row["count"] == 1 && row["host_ns"].as_u64() > Some(0))
    );
    for code in ["nvtx_unbalanced", "nvtx_left_open", "nvtx_too_many"] {
        report.note(code);
    }
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_forked_worker_can_use_its_parents_handles_and_pop_its_range() {
    let report = profile(&Sandbox::new(), "fork");
    assert_eq!(launches_by_range(&report)["pool:task"], 6);
    assert!(!has_nvtx_note(&report));
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_million_names_without_cuda_take_no_thread_no_file_and_little_memory() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .preloaded(&sandbox.compile("nvtx.c", &[&header_flag()]))
        .arg("alone")
        .succeeds();
    let megabytes = ran.stdout.strip_prefix("0 0 ").expect(&ran.stdout).trim();
    assert!(megabytes.parse::<u32>().unwrap() < 40, "{megabytes} MB");
    assert_eq!(ran.stderr, "");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}
