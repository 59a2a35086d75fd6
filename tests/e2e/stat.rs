//! `gpuprof stat`, and events in `gpuprof record -e`.

use std::process::Command;

use serde_json::Value;

use crate::harness::{GPUPROF, Run, Sandbox};

/// A process tree that makes some thousands of page faults.
const TREE: &str =
    "for i in 1 2 3 4 5 6 7 8; do dd if=/dev/zero of=/dev/null bs=4M count=20 2>/dev/null; done";

fn json(command: &mut Command) -> Value {
    serde_json::from_str(&command.succeeds().stdout).unwrap()
}

#[track_caller]
fn named<'a>(figures: &'a Value, name: &str) -> &'a Value {
    let found = figures
        .as_array()
        .into_iter()
        .flatten()
        .find(|figure| figure["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {figures:#}"))
}

#[test]
#[ignore = "needs perf: run tests/run-heavy"]
fn counts_agree_with_perf() {
    let sandbox = Sandbox::new();
    let events = ["-r", "3", "-e", "task-clock,page-faults"];
    let ours = json(
        sandbox
            .gpuprof(&["stat", "--no-gpu", "--format", "json"])
            .args(events)
            .args(["sh", "-c", TREE]),
    );
    let theirs = sandbox
        .command("perf")
        .args(["stat", "-x", ";"])
        .args(events)
        .args(["sh", "-c", TREE])
        .env("LC_ALL", "C")
        .succeeds()
        .stderr;
    let theirs: Vec<f64> = theirs
        .lines()
        .filter_map(|line| line.split(';').next()?.parse().ok())
        .collect();
    let [clock, faults] =
        [0, 1].map(|event| ours["events"][event]["value"].as_f64().unwrap() / theirs[event]);
    assert!((0.95..1.05).contains(&faults), "{ours:#} {theirs:?}");
    // CPU time varies with the machine's load; this catches a wrong unit or a missing child.
    assert!((0.25..4.0).contains(&clock), "{ours:#} {theirs:?}");
}

#[test]
#[ignore = "needs perf events: run tests/run-heavy"]
fn repeats_give_a_spread_and_counts_show_their_true_modes() {
    let stat = json(&mut Sandbox::new().gpuprof(&[
        "stat",
        "--format=json",
        "-r3",
        "-e",
        "{task-clock,faults}:u",
        "-e",
        "cs:u,cycles",
        "true",
    ]));
    let faults = named(&stat["events"], "faults:u");
    assert!(
        faults["values"].as_array().unwrap().len() == 3 && faults["standard_deviation"].is_number()
    );
    assert_eq!(faults["modes"], serde_json::json!(["user"]));
    assert_eq!(named(&stat["events"], "task-clock")["unit"], "msec");
    let switches = named(&stat["events"], "cs:u");
    assert!(
        switches["value"].is_null()
            && switches["reason"]
                .as_str()
                .unwrap()
                .contains("only in kernel mode")
    );
    let cycles = &stat["events"][3];
    assert!(
        cycles["value"]
            .as_f64()
            .map_or(cycles["reason"].is_string(), |value| value > 0.0)
    );
}

#[test]
fn the_program_keeps_its_output_and_its_status() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .gpuprof(&["stat", "-r2", "sh", "-c", "echo out; exit 3"])
        .run();
    assert_eq!(
        (ran.status.code(), ran.stdout.as_str()),
        (Some(3), "out\nout\n")
    );
    assert!(
        ran.stderr.contains("task-clock") && ran.stderr.contains("failed in 2 of 2 runs"),
        "{}",
        ran.stderr
    );

    let killed = sandbox
        .gpuprof(&[
            "stat",
            "-r5",
            "-o",
            "counts é.txt",
            "sh",
            "-c",
            "kill -TERM $$",
        ])
        .run();
    assert_eq!(
        std::os::unix::process::ExitStatusExt::signal(&killed.status),
        Some(15)
    );
    assert_eq!(
        sandbox
            .gpuprof(&["stat", "-o", "counts é.txt", "no-such-program"])
            .run()
            .status
            .code(),
        Some(127)
    );
    assert!(
        std::fs::read_to_string(sandbox.path("counts é.txt"))
            .unwrap()
            .contains("after 1 of 5")
    );
}

#[test]
fn a_bad_event_is_shown_and_nothing_runs() {
    let sandbox = Sandbox::new();
    for command in ["stat", "record"] {
        for (event, shown) in [
            ("instrucions", "did you mean instructions"),
            ("cycles:uz", "  cycles:uz\n          ^"),
        ] {
            let ran = sandbox
                .gpuprof(&[command, "-e", event, "touch", "ran"])
                .run();
            assert!(
                ran.status.code() == Some(2) && ran.stderr.contains(shown),
                "{}",
                ran.stderr
            );
        }
    }
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn gpu_time_copies_and_counters_stand_beside_the_host() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("long_kernels.c", &[]);
    let stat = json(
        sandbox
            .standin(GPUPROF)
            .args(["stat", "--format=json", "-r2", &program]),
    );
    let value = |name| named(&stat["gpu"], name)["value"].as_f64().unwrap();
    assert_eq!(
        (value("kernel launches"), value("kernel time")),
        (4.0, 450.02)
    );
    let copy = named(&stat["gpu"], "bytes: copy host to device, pageable");
    assert!(
        copy["value"] == 1_000_000
            && (24.0..25.0).contains(&copy["ratios"][0]["value"].as_f64().unwrap())
    );
    assert!((value("DRAM read") / value("SM active") - 10.0).abs() < 0.1);

    // The stand-in reads 1,000 bytes and writes 500 in each nanosecond in which a kernel runs: 440 ms, less the first sample.
    let read = value("bytes: DRAM read");
    assert!((430e9..441e9).contains(&read), "{read}");
    assert!((read / value("bytes: DRAM write") - 2.0).abs() < 1e-3);
    let lossy = json(
        sandbox
            .standin(GPUPROF)
            .args(["stat", "--format=json", &program])
            .env("STANDIN_COUNTERS", "overflow"),
    );
    assert!(named(&lossy["gpu"], "bytes: DRAM read")["value"].is_null());

    let busy = json(
        sandbox
            .standin(GPUPROF)
            .args(["stat", "--format=json", &program])
            .env("STANDIN_SAMPLING", "busy"),
    );
    assert_eq!(named(&busy["gpu"], "kernel launches")["value"], 4);
    assert!(
        busy["notes"].to_string().contains("counters_busy")
            && !busy["gpu"].to_string().contains("DRAM")
    );

    let idle = json(
        sandbox
            .standin(GPUPROF)
            .args(["stat", "--format=json", "true"]),
    );
    assert!(idle["gpu"].is_null() && idle["notes"].to_string().contains("no_cuda"));
}

#[test]
#[ignore = "needs perf events: run tests/run-heavy"]
fn record_samples_on_an_event_or_says_why_not() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("page_faults.c", &[]);
    let summary = sandbox
        .record(&["-e", "page-faults/period=200/u", &program])
        .succeeds()
        .stderr;
    assert!(
        summary.contains("Host page-faults/period=200/u by function"),
        "{summary}"
    );
    let report = sandbox.report(&[]);
    let top = &report.rows("host")[0];
    assert!(
        top["function"] == "touch_pages"
            && top["time_ns"].is_null()
            && report.has_note("event_samples"),
        "{top}"
    );
    assert!(
        (15..=21).contains(&top["samples"].as_u64().unwrap()),
        "{top}"
    );

    sandbox
        .gpuprof(&["record", "-o", "refused", "-e", "cs:u", &program])
        .succeeds();
    let refused = sandbox.report(&["refused"]);
    assert!(
        refused
            .note("event_refused")
            .contains("only in kernel mode")
            && refused.rows("host")[0]["function"] == "spin"
    );
}
