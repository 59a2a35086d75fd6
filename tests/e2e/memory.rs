//! Device memory by call site, of programs that run. `report/tests/profile/memory.rs` has the analyses.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::harness::{Report, Run, Sandbox, in_tests};
use crate::host::functions;

pub const MIB: u64 = 1 << 20;

fn play(scene: &str, options: &[&str]) -> (Sandbox, Report) {
    let sandbox = Sandbox::new();
    let report = sandbox.profile("memory.c", &[options, &["--", scene]].concat());
    (sandbox, report)
}

fn summary(sandbox: &Sandbox) -> String {
    let shown = sandbox.gpuprof(&["report"]).succeeds().stdout;
    Vec::from_iter(shown.split_whitespace()).join(" ")
}

fn rows<'a>(used: &'a Value, field: &str) -> &'a [Value] {
    used[field].as_array().unwrap()
}

/// A figure of the sites, by their innermost function. Zeros are left out.
fn by_function<'a>(used: &'a Value, figure: &str) -> BTreeMap<&'a str, u64> {
    by(used, figure, |site| functions(site).pop().unwrap())
}

fn by<'a>(used: &'a Value, figure: &str, key: fn(&'a Value) -> &'a str) -> BTreeMap<&'a str, u64> {
    let mut sums = BTreeMap::new();
    for site in rows(used, "sites") {
        *sums.entry(key(site)).or_default() += site[figure].as_u64().unwrap();
    }
    sums.retain(|_, sum| *sum > 0);
    sums
}

fn assert_has_the_leak(report: &Report) {
    let memory = &report.0["memory"];
    assert_eq!(
        [&memory["peak_bytes"], &memory["live_bytes"]],
        [158 * MIB, 50 * MIB]
    );
    assert_eq!(
        by_function(memory, "live_allocations"),
        [("keep_history", 50)].into()
    );
    let at_peak = [
        ("load_weights", 100 * MIB),
        ("keep_history", 50 * MIB),
        ("make_scratch", 8 * MIB),
    ];
    assert_eq!(by_function(memory, "at_peak_bytes"), at_peak.into());
    assert_eq!(memory["pinned_host"]["live_bytes"], 16 * MIB);
}

#[test]
fn fifty_leaked_mebibytes_are_charged_to_their_line() {
    let (sandbox, report) = play("leak", &[]);
    assert_has_the_leak(&report);
    let source = fs::read_to_string(in_tests("programs/memory.c")).unwrap();
    let line = 1 + source
        .lines()
        .position(|it| it.contains("the leak"))
        .unwrap();
    let first = &rows(&report.0["memory"], "sites")[0];
    assert_eq!(first["live_bytes"], 50 * MIB);
    assert_eq!(rows(first, "stack").last().unwrap()["line"], line);

    let shown = summary(&sandbox);
    for words in [
        "Device memory peak 166 MB, 52.4 MB live at the end",
        &format!("keep_history (memory.c:{line})"),
        "Pinned host memory peak 16.8 MB",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
}

#[test]
fn the_figures_need_no_timeline() {
    for options in [
        ["--capture", "request"],
        ["--capture", "api"],
        ["--delay", "1h"],
        ["--max-size", "1kB"],
        ["--stack-every", "1000"],
    ] {
        println!("{options:?}");
        assert_has_the_leak(&play("leak", &options).1);
    }
}

#[test]
fn without_stacks_the_totals_stay_and_the_report_says_why() {
    let (sandbox, report) = play("leak", &["--stack-every", "0"]);
    assert_eq!(report.0["memory"]["live_bytes"], 50 * MIB);
    assert!(summary(&sandbox).contains("no stack under --stack-every 0"));
}

#[test]
fn every_kind_is_followed_and_host_memory_is_apart() {
    let (_sandbox, report) = play("kinds", &[]);
    let memory = &report.0["memory"];
    let on_gpu = [
        ("plain", 1),
        ("pitched", 2),
        ("managed", 3),
        ("stream-ordered", 5),
        ("virtual", 6),
    ];
    let on_host = [("pinned", 7), ("registered", 1), ("stream-ordered", 9)];
    for (used, kinds) in [(memory, &on_gpu[..]), (&memory["pinned_host"], &on_host)] {
        for (figure, times) in [("live_bytes", 1), ("at_peak_bytes", 2)] {
            let expected = kinds.iter().map(|&(kind, mib)| (kind, times * mib * MIB));
            let found = by(used, figure, |site| site["kind"].as_str().unwrap());
            assert_eq!(found, expected.collect(), "{figure}");
        }
    }
    assert_eq!(memory["failures"], json!([]));
}

#[test]
fn a_failed_allocation_is_saved_before_the_program_dies_of_it() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("memory.c", &[]);
    let mut record = sandbox.record(&[&program, "run-out"]);
    let ran = record.env("STANDIN_MEMORY_BYTES", "2000000000").run();
    assert!(!ran.status.success(), "{ran:?}");
    let report = sandbox.report(&[]);
    let [failure] = rows(&report.0["memory"], "failures") else {
        panic!("{:#}", report.0["memory"]);
    };
    assert_eq!(
        [&failure["bytes"], &failure["held_bytes"]],
        [3000 * MIB, 100 * MIB]
    );
    assert_eq!(functions(failure).pop(), Some("grow_cache"));
    assert_eq!(report.0["memory"]["peak_bytes"], 100 * MIB);
    let shown = summary(&sandbox);
    let words = "A request for 3.15 GB failed with CUDA_ERROR_OUT_OF_MEMORY, while the process held 105 MB there. grow_cache (memory.c:";
    assert!(
        shown.contains(words) && shown.contains("load_weights"),
        "{shown}"
    );
}

#[test]
fn a_pools_requests_are_called_that_and_what_lies_outside_is_shown() {
    let (sandbox, _) = play("pool", &[]);
    let shown = summary(&sandbox);
    for words in [
        "210 MB of the peak are the requests of PyTorch's pool",
        "Outside it: NCCL 31.5 MB, other 1.05 MB.",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
}

#[test]
fn threads_that_are_given_each_others_addresses_are_counted_exactly() {
    let (_sandbox, report) = play("threads", &[]);
    let memory = &report.0["memory"];
    for (figure, expected) in [("live_bytes", 4 * MIB), ("allocations", 8004)] {
        assert_eq!(
            by_function(memory, figure),
            [("churn_and_keep", expected)].into()
        );
    }
}

#[test]
fn a_context_takes_its_memory_along_and_a_forked_child_has_none() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("memory.c", &[]);
    let mut record = sandbox.record(&[&program, "contexts"]);
    record.env("STANDIN_DEVICES", "2").succeeds();
    let memory = &sandbox.report(&[]).0["memory"];
    assert_eq!(
        ["left_to_context_bytes", "live_bytes"].map(|figure| by_function(memory, figure)),
        [("load_weights", 100 * MIB), ("make_scratch", 8 * MIB)].map(|row| [row].into())
    );
    let peaks = rows(memory, "spaces").iter().map(|it| &it["peak_bytes"]);
    assert_eq!(Vec::from_iter(peaks), [100 * MIB, 8 * MIB]);
}

#[test]
fn what_cannot_be_counted_is_named() {
    let (_sandbox, report) = play("uncounted", &[]);
    assert_eq!(report.0["memory"]["peak_bytes"], MIB);
    assert!(report.has_note("arrays_uncounted") && report.has_note("graph_memory_uncounted"));
}

#[test]
fn between_captures_neither_the_process_nor_its_file_grows_with_allocations() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("memory.c", &[]);
    let words = ["--capture", "request", &program, "churn"];
    let printed = sandbox.record(&words).succeeds().stdout;
    // A record of each allocation and free would take 5 MB.
    assert!(printed.trim().parse::<i64>().unwrap() < 2000, "{printed}");
    let memory = &sandbox.report(&[]).0["memory"];
    assert_eq!(by_function(memory, "allocations")["make_scratch"], 120_000);
    let files = fs::read_dir(sandbox.path("profile")).unwrap();
    let sizes = files.map(|file| file.unwrap().metadata().unwrap().len());
    assert!(sizes.max().unwrap() < 150_000);
}

#[test]
fn memory_that_was_not_followed_is_null() {
    let (sandbox, report) = play("leak", &["--yield-cupti"]);
    assert!(report.0["memory"].is_null() && !summary(&sandbox).contains("Device memory"));
    // A recording's allocations have no sizes.
    let sandbox = Sandbox::new();
    sandbox.replay("lines").succeeds();
    assert!(sandbox.report(&[]).0["memory"].is_null());
}
