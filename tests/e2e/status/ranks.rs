//! Ranks that wait for one of them.

use serde_json::{Value, json};

use super::job::{Job, rows, status, texts, thread_in, waits_in};
use crate::harness::{Run, Sandbox};
use crate::nvtx::header_flag;

fn start<'a>(
    sandbox: &'a Sandbox,
    capture: &str,
    ranks: &str,
    size: u32,
    command: &str,
) -> Job<'a> {
    let job = format!("for n in {ranks}; do PMI_SIZE={size} PMI_RANK=$n {command} & done; wait");
    let mut command = sandbox.record(&["--capture", capture, "sh", "-c", &job]);
    Job::start(sandbox, command.env("STANDIN_DEVICES", "4"))
}

#[test]
fn ranks_in_one_state_are_folded_so_that_the_odd_one_stands_out() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("status/stuck.c", &[]);
    let job = start(&sandbox, "all", "0 1 2 3 4", 6, &format!("{program} rank"));
    let found = job.status_once(|status| {
        let processes = rows(&status["processes"]);
        let waiting = processes.iter().filter(|it| waits_in(it, "await_result"));
        let is_odd = |it: &Value| it["rank"] == 2 && thread_in(it, "load_batch").is_some();
        waiting.count() == 4 && processes.iter().any(is_odd)
    });
    assert_eq!(
        found["headline"],
        "4 ranks wait in an all-reduce; rank 2 is in `load_batch`."
    );
    assert_eq!(
        texts(&found["groups"], "who")[..2],
        ["rank 2", "ranks 0-1, 3-4"]
    );
    let notes = texts(&found["notes"], "message").concat();
    assert!(notes.contains("Nothing is known of rank 5"), "{notes}");
    let one = status(&sandbox).args(["--rank", "3"]).succeeds().stdout;
    assert!(
        one.contains("rank 3 waits in an all-reduce") && !one.contains("rank 2"),
        "{one}"
    );
    assert!(job.stop().success());
}

#[test]
#[ignore = "needs NVIDIA's NVTX headers"]
fn collectives_are_counted_between_windows_and_the_rank_behind_is_named() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("nccl.c", &[&header_flag()]);
    let job = start(
        &sandbox,
        "request",
        "0 1 2 3",
        4,
        &format!("{program} new stuck"),
    );
    let found = job.status_once(|status| {
        let processes = rows(&status["processes"]);
        let waiting = processes.iter().filter(|it| waits_in(it, "main"));
        waiting.count() == 3
            && processes
                .iter()
                .any(|it| thread_in(it, "load_batch").is_some())
    });
    let world = &found["communicators"][0];
    assert_eq!(
        json!([world["id"], world["collectives"], world["behind"]]),
        json!(["0xabc", 11, [2]])
    );
    let text = world["text"].as_str().unwrap();
    let words = "ranks 0-1, 3 have begun 11 collectives; rank 2 is behind, at 10.";
    assert!(text.starts_with(words), "{text}");
    assert_eq!(found["communicators"][1]["collectives"], 20);
}
