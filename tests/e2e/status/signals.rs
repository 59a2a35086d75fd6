//! The status that a job leaves when a signal ends it.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;

use gpuprof_record::file::Reader;
use gpuprof_record::{Record, folder};
use rustix::process::Signal;
use serde_json::json;

use super::job::{Job, eventually, signal, status, status_json, texts, thread_in, waits_in};
use crate::harness::{Run, Sandbox};

#[test]
fn a_time_limit_leaves_the_status_for_the_report_and_for_status() {
    for capture in ["all", "request"] {
        let sandbox = Sandbox::new();
        let program = sandbox.compile("status/stuck.c", &[]);
        let mut command = sandbox.record(&["--capture", capture, &program, "rank"]);
        let job = Job::start(&sandbox, command.env("PMI_RANK", "0"));
        let asked = job.status_once(|status| waits_in(&status["processes"][0], "await_result"));
        signal(&asked["processes"][0], Signal::TERM);
        let ended = job.wait();
        assert_eq!(
            ended.signal().map(|it| it + 128).or(ended.code()),
            Some(143)
        );

        let (after, report) = (status_json(&sandbox), sandbox.report(&[]).0);
        for saved in [&after, &report["status"]] {
            let process = &saved["processes"][0];
            assert!(
                process["running"] == false && process["signal"] == "SIGTERM",
                "{saved:#}"
            );
            assert_eq!(
                texts(&process["unfinished"], "communication"),
                ["all-reduce"]
            );
            assert!(waits_in(process, "await_result"), "{process:#}");
        }
        let text = sandbox.gpuprof(&["report"]).succeeds().stdout;
        for text in [text, status(&sandbox).succeeds().stdout] {
            assert!(
                text.contains("When SIGTERM ended the job: ")
                    && text.contains("waited in an all-reduce"),
                "{text}"
            );
        }
    }
}

#[test]
fn the_thread_that_takes_the_signal_is_shown_where_it_was() {
    let sandbox = Sandbox::new();
    let job = Job::stuck(&sandbox, "request", "events");
    let asked = job.status_once(|it| thread_in(&it["processes"][0], "load_batch").is_some());
    signal(&asked["processes"][0], Signal::HUP);
    job.wait();
    let process = &status_json(&sandbox)["processes"][0];
    assert_eq!(
        [&process["signal"], &process["state"]],
        ["SIGHUP", "was in `load_batch`"]
    );
}

#[test]
fn a_killed_job_shows_the_last_status_that_was_asked_for_as_that() {
    let sandbox = Sandbox::new();
    let job = Job::stuck(&sandbox, "all", "events");
    let asked = job.status_once(|it| thread_in(&it["processes"][0], "load_batch").is_some());
    signal(&asked["processes"][0], Signal::KILL);
    job.wait();
    let text = status(&sandbox).succeeds().stdout;
    assert!(
        text.contains("The job was killed. At its last status, "),
        "{text}"
    );
}

#[test]
fn a_program_that_handles_the_signal_and_is_then_killed_leaves_its_status() {
    let sandbox = Sandbox::new();
    let job = Job::stuck(&sandbox, "request", "deaf");
    let pid = eventually(|| std::fs::read_to_string(sandbox.path("ready")).ok());
    // The launcher knows of a process once it has written for it.
    eventually(|| {
        let files = folder::process_files(&sandbox.path("profile")).ok()?;
        let readers = files
            .iter()
            .filter_map(|it| Reader::new(File::open(it).ok()?).ok());
        (readers.flatten().map_while(Result::ok))
            .find(|it| matches!(it, Record::CudaStarted { .. }))
    });
    job.signal(Signal::TERM);
    eventually(|| {
        let questions = std::fs::read_dir(sandbox.path("profile/requests")).ok()?;
        let mut slips = questions
            .flatten()
            .flat_map(|it| it.path().read_dir())
            .flatten();
        slips.find(|it| {
            it.as_ref()
                .is_ok_and(|it| it.path().extension() == Some("answer".as_ref()))
        })
    })
    .unwrap();
    signal(&json!({ "pid": pid.parse::<u32>().unwrap() }), Signal::KILL);
    job.wait();
    for saved in [
        status_json(&sandbox),
        sandbox.report(&[]).0["status"].clone(),
    ] {
        assert_eq!(
            texts(&saved["processes"][0]["unfinished"], "kernel"),
            ["solve"]
        );
    }
}
