//! One process that is stuck.

use rustix::process::Signal;
use serde_json::Value;

use super::job::{Job, is_in, rows, signal, status, status_json, texts, thread_in, waits_in};
use crate::harness::{Run, Sandbox, in_tests};
use crate::nvtx::tools;

#[test]
fn status_names_the_long_kernel_and_the_thread_that_waits_for_it() {
    for capture in ["all", "request"] {
        let sandbox = Sandbox::new();
        let job = Job::stuck(&sandbox, capture, "wait");
        let first = job.status_once(|status| {
            let process = &status["processes"][0];
            let sees = |function| thread_in(process, function).is_some();
            waits_in(process, "await_result") && sees("spin") && sees("load_batch")
        });
        let process = &first["processes"][0];
        let (unfinished, waiter) = (
            &process["unfinished"],
            thread_in(process, "await_result").unwrap(),
        );
        assert_eq!(
            texts(unfinished, "kernel"),
            ["solve", "queued"],
            "{capture}"
        );
        assert!(is_in(&unfinished[0], "start_solver"), "{unfinished:#}");
        assert_eq!(unfinished[0]["thread"], waiter["id"]);
        assert_eq!(
            [&waiter["name"], &waiter["call"]],
            ["worker", "cuStreamSynchronize"]
        );
        assert_eq!([&process["running"], &process["answered"]], [true, true]);
        assert_eq!(thread_in(process, "spin").unwrap()["running"], true);
        assert!(!texts(&process["threads"], "name").contains(&"gpuprof-writer"));

        let age = |status: &Value| status["processes"][0]["unfinished"][0]["age_ns"].as_u64();
        assert!(age(&status_json(&sandbox)) > age(&first));
        let text = status(&sandbox).succeeds().stdout;
        for words in [
            "waits for `solve` or `queued`",
            "in cuStreamSynchronize for",
            "start_solver (stuck.c:",
        ] {
            assert!(text.contains(words), "{text}");
        }

        assert_eq!(job.stop().code(), Some(3));
        let ended = &status_json(&sandbox)["processes"][0];
        assert_eq!([&ended["running"], &ended["answered"]], [false, false]);
        assert!(sandbox.report(&[]).0["status"].is_null());
    }
}

fn at_rest(job: &Job) -> Value {
    let status = job.status_once(|it| thread_in(&it["processes"][0], "load_batch").is_some());
    status["processes"][0].clone()
}

#[test]
fn between_windows_events_show_what_has_finished() {
    let sandbox = Sandbox::new();
    let process = at_rest(&Job::stuck(&sandbox, "request", "events"));
    assert_eq!(texts(&process["unfinished"], "kernel"), ["solve"]);
    assert_eq!(process["state"], "is in `load_batch`");
    assert!(
        process["remarks"][0]
            .as_str()
            .unwrap()
            .contains("may have finished")
    );
}

#[test]
fn a_long_list_keeps_its_oldest_launch_and_counts_what_it_leaves_out() {
    let sandbox = Sandbox::new();
    let process = at_rest(&Job::stuck(&sandbox, "request", "storm"));
    let listed = rows(&process["unfinished"]);
    assert!(listed[0]["kernel"] == "solve" && is_in(&listed[0], "start_solver"));
    assert_eq!(
        listed.len() as u64 + process["omitted"].as_u64().unwrap(),
        3001
    );
}

#[test]
fn launches_that_were_not_watched_are_not_said_to_have_finished() {
    let sandbox = Sandbox::new();
    let process = at_rest(&Job::stuck(&sandbox, "api", "events"));
    assert!(
        process["remarks"][0]
            .as_str()
            .unwrap()
            .contains("not being watched")
    );
}

#[test]
fn it_answers_while_the_locks_of_malloc_and_the_loader_are_held() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("status/locks.c", &[]);
    let job = Job::start(&sandbox, &mut sandbox.record(&[&program]));
    job.status_once(|status| status["processes"][0]["unfinished"][0].is_object());
    std::fs::write(sandbox.path("go"), "").unwrap();
    let sees = |status: &Value, function| thread_in(&status["processes"][0], function).is_some();
    let status = job.status_once(|it| sees(it, "in_malloc") && sees(it, "in_loader"));
    assert_eq!(
        texts(&status["processes"][0]["unfinished"], "kernel"),
        ["endless"]
    );
    assert_eq!(job.stop().code(), Some(3));
}

#[test]
fn a_stopped_process_is_listed_and_stays_stopped() {
    let sandbox = Sandbox::new();
    let job = Job::stuck(&sandbox, "all", "events");
    let process = at_rest(&job);
    signal(&process, Signal::STOP);
    let words = ["status", "profile", "--time-limit=300ms", "--format=json"];
    // One of its threads may still take a question up before it has stopped.
    let silent = (0..10).find_map(|_| {
        let status: Value =
            serde_json::from_str(&sandbox.gpuprof(&words).succeeds().stdout).ok()?;
        Some(status["processes"][0].clone()).filter(|it| it["answered"] == false)
    });
    let silent = silent.unwrap();
    assert!(silent["running"] == true && silent["state"] == "does not answer");
    assert!(
        rows(&silent["threads"]).is_empty(),
        "an old status is shown"
    );
    signal(&process, Signal::CONT);
    assert_eq!(job.stop().code(), Some(3));
}

#[test]
fn what_is_no_profile_is_refused() {
    let sandbox = Sandbox::new();
    for (folder, words) in [("missing", "cannot open"), (".", "not a gpuprof profile")] {
        let ran = sandbox.gpuprof(&["status", folder]).run();
        assert!(
            ran.status.code() == Some(2) && ran.stderr.contains(words),
            "{ran:?}"
        );
    }
}

#[test]
#[ignore = "needs the Pythons of tests/setup"]
fn python_frames_are_read_while_the_gil_is_held() {
    let sandbox = Sandbox::new();
    let python = format!("{}/python3.12/bin/python", tools());
    let mut command = sandbox.record(&["--capture=request", &python]);
    let job = Job::start(
        &sandbox,
        command.arg(in_tests("programs/status/holds_gil.py")),
    );
    let status = job.status_once(|status| {
        let process = &status["processes"][0];
        waits_in(process, "read_loss") && thread_in(process, "feed").is_some()
    });
    assert!(
        is_in(&status["processes"][0]["unfinished"][0], "forward"),
        "{status:#}"
    );
}
