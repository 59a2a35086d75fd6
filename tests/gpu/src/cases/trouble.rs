//! A job that hangs, and one that crashes.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::rig::Rig;

/// `$1` is a capture mode, and `$2` ends the job once `status` has seen it wait.
const STUCK_JOB: &str = r#"
    rm -f stop
    gpuprof record -o "$1" --capture "$1" -- known stuck >&2 &
    until gpuprof status "$1" --format json >status.json && grep -q '"waits_for": "`wait_for_flag`"' status.json; do
        kill -0 $! || exit
        sleep 0.2
    done
    cat status.json
    eval "$2""#;

fn only_the_waiting_kernel(launches: &Value) -> Result<()> {
    let has_stack = launches[0]["stack"][0].is_object();
    ensure!(
        launches[0]["kernel"] == "wait_for_flag" && has_stack && launches[1].is_null(),
        "the unfinished launches are {launches:#}"
    );
    Ok(())
}

/// A real driver spins in its waits, so the thread's stack comes from perf or from the call's entry.
fn is_stuck(process: &Value) -> Result<()> {
    let main = &process["threads"][0];
    ensure!(
        main["call"] == "cuStreamSynchronize" && main["stack"][0].is_object(),
        "the main thread is {main:#}"
    );
    only_the_waiting_kernel(&process["unfinished"])
}

fn json(rig: &Rig, words: &[&str]) -> Result<Value> {
    Ok(serde_json::from_str(&rig.run(words)?.stdout)?)
}

pub fn status(rig: &Rig) -> Result<()> {
    for (capture, ending) in [
        ("all", "touch stop; wait $!"),
        ("request", "kill $!; wait $!; test $? = 143"),
    ] {
        is_stuck(&json(rig, &["sh", "-c", STUCK_JOB, "sh", capture, ending])?["processes"][0])?;
    }
    let saved = json(rig, &["gpuprof", "status", "request", "--format", "json"])?;
    ensure!(
        saved["processes"][0]["signal"] == "SIGTERM",
        "SIGTERM left no status"
    );
    is_stuck(&saved["processes"][0])
}

/// It also shows whether CUPTI gives the kernel that faulted a record with times, which would clear it.
pub fn sticky_error(rig: &Rig) -> Result<()> {
    let alone = rig.try_run(&["known", "fault"])?;
    for capture in ["all", "request"] {
        let ran = rig.try_record(capture, &["--capture", capture, "--", "known", "fault"])?;
        ensure!(
            (ran.status, &ran.stdout) == (alone.status, &alone.stdout),
            "it printed {:?} and exited with {}, and alone {:?} and {}",
            ran.stdout,
            ran.status,
            alone.stdout,
            alone.status
        );
        let failure =
            &json(rig, &["gpuprof", "report", capture, "--format", "json"])?["failures"][0];
        ensure!(failure["code"] == 700, "the failure is {failure:#}");
        only_the_waiting_kernel(&failure["suspects"])?;
    }
    Ok(())
}
