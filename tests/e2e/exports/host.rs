//! Host samples as a profile of their own.

use gpuprof_record::{Frame, HostSample, Record, Series, Stack, StackId, ThreadState};
use gpuprof_report::synthetic::Recording;

use super::{export, folded, list, number, otf2, pprof, text};
use crate::harness::{Run, Sandbox};

const MS: u64 = 1_000_000;

/// `parse` runs 30 ms for `load` and 10 for `check`, the Linux kernel 5, and the thread sleeps 20.
fn made_up() -> Sandbox {
    let (sandbox, mut run) = (Sandbox::new(), Recording::new(1));
    for (state, frames, from, to) in [
        (ThreadState::Running, ["main", "load", "parse"], 0, 30),
        (ThreadState::Running, ["main", "check", "parse"], 30, 40),
        (ThreadState::Blocked, ["main", "load", "nap"], 45, 65),
    ] {
        run.host_samples(state, &frames, from * MS..to * MS, MS);
    }
    let stack = StackId(1000);
    run.push(Record::Stack(Stack {
        id: stack,
        frames: vec![Frame::Kernel],
        ..Stack::default()
    }));
    run.push(Record::HostSamples(Series(vec![HostSample {
        time_ns: 45 * MS,
        weight_ns: 5 * MS,
        thread: run.thread,
        state: ThreadState::Running,
        stack,
    }])));
    run.end(70 * MS).write(&sandbox.path("profile"));
    sandbox
}

#[test]
fn host_stacks_are_folded_text_and_the_report_has_their_callers() {
    let sandbox = made_up();
    let words = ["export", "profile", "--weight", "host"];
    let ran = sandbox.gpuprof(&words).succeeds();
    let mut lines = Vec::from_iter(ran.stdout.lines());
    lines.sort_unstable();
    assert_eq!(
        lines,
        [
            "[Linux kernel] 5000000",
            "main;check;parse 10000000",
            "main;load;parse 30000000"
        ]
    );
    assert_eq!(folded::widths(&ran.stdout)["all"], 45 * MS);
    assert!(
        ran.stderr
            .contains("leaves out: samples of blocked threads")
    );

    let report = sandbox.report(&["profile"]);
    let callers = list(&report.rows("host")[0]["callers"]).iter();
    assert_eq!(
        Vec::from_iter(callers.map(|it| (text(&it["label"]), number(&it["time_ns"])))),
        [("load ← main", 30 * MS), ("check ← main", 10 * MS)]
    );
    assert_eq!(report.rows("host")[1]["function"], "[Linux kernel]");
}

#[test]
#[ignore = "needs Go: run tests/run-heavy"]
fn pprof_opens_with_host_time_where_there_is_no_kernel() {
    let sandbox = made_up();
    export(&sandbox, "pprof").succeeds();
    let row = |name: &str, own, all| (name.to_owned(), own * MS, all * MS);
    assert_eq!(
        pprof::top(&sandbox, &[pprof::TIME]),
        [
            row("parse", 40, 40),
            row("[Linux kernel]", 5, 5),
            row("check", 0, 10),
            row("load", 0, 30),
            row("main", 0, 40)
        ]
    );
    let blocked = pprof::top(&sandbox, &[pprof::TIME, "-sample_index=blocked_time"]);
    assert_eq!(blocked[0], row("nap", 20, 20));
}

#[test]
#[ignore = "needs perf events, Go and otf2-print: run tests/run-heavy"]
fn samples_of_an_event_keep_their_callers_and_their_period() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("page_faults.c", &[]);
    let words = ["-e", "page-faults/period=200/u", &program];
    let summary = sandbox.record(&words).succeeds().stderr;
    assert!(
        summary.contains("100% from main (page_faults.c:22)"),
        "{summary}"
    );
    let report = sandbox.report(&[]);
    let samples = number(&report.rows("host")[0]["samples"]);

    let ran = sandbox.gpuprof(&["export", "--weight", "host"]).succeeds();
    assert!(ran.stdout.contains(";main (page_faults.c:22);touch_pages"));
    let all = report
        .rows("host")
        .iter()
        .map(|row| number(&row["samples"]));
    assert_eq!(folded::widths(&ran.stdout)["all"], all.sum::<u64>());
    export(&sandbox, "pprof").succeeds();
    let first = pprof::top(&sandbox, &[]).remove(0);
    assert_eq!((&*first.0, first.1), ("touch_pages", samples));
    export(&sandbox, "otf2").succeeds();
    let archive = otf2::read(&sandbox);
    let [generator] = archive.all("INTERRUPT_GENERATOR")[..] else {
        panic!("there is one event");
    };
    assert!(generator.contains("Mode: COUNT") && generator.ends_with("Period: 200"));
}

#[test]
#[ignore = "needs perf events: run tests/run-heavy"]
fn time_in_the_linux_kernel_is_called_that() {
    let sandbox = Sandbox::new();
    let reading = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=32M", "count=4"];
    sandbox.record(&["--"]).args(reading).succeeds();
    let report = sandbox.report(&[]);
    assert_eq!(report.rows("host")[0]["function"], "[Linux kernel]");
}
