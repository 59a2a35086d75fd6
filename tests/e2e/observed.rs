//! Figures of runs that were observed in part, and of ranges that wait for other threads.

use serde_json::json;

use crate::harness::{Report, Run, Sandbox};
use crate::nvtx::{header_flag, launches_by_range};

fn record(sandbox: &Sandbox, options: &[&str], mode: &str) -> Report {
    let program = sandbox.compile("observed.c", &[&header_flag()]);
    sandbox.record(options).args([&program, mode]).succeeds();
    sandbox.report(&[])
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_window_tells_a_busy_gpu_from_a_starved_one() {
    let options = ["--capture=api", "--no-pc-sampling"];
    let busy = record(&Sandbox::new(), &options, "queue");
    let gpu = &busy.rows("gpus")[0];
    assert_eq!(busy.0["verdict"]["bound"], "gpu");
    assert_eq!(gpu["busy_ns"], 100_000_000);
    assert_eq!(gpu["unobserved"][0]["reason"], "earlier_work");
    busy.note("unobserved");
    let starved = record(&Sandbox::new(), &options, "starved");
    assert_eq!(starved.0["verdict"]["bound"], "host");
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_range_is_counted_past_the_cap() {
    let report = record(&Sandbox::new(), &["--max-size", "40K"], "steps");
    report.note("timeline_capped");
    let step = &report.rows("ranges")[0];
    assert_eq!(
        json!([step["count"], step["launches"], step["partial"]]),
        json!([20_000, 40_000, false])
    );
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn numbered_steps_get_the_work_of_the_thread_that_they_wait_for() {
    let sandbox = Sandbox::new();
    let report = record(&sandbox, &[], "training");
    let expected = [("backward".into(), 48), ("iteration".into(), 72)];
    assert_eq!(launches_by_range(&report), expected.into());
    let rows = report.rows("ranges");
    assert!(
        rows.iter()
            .all(|row| row["count"] == 8 && row["other_threads_ns"] == 14_400_000)
    );
    assert_eq!(
        sandbox.report(&["--range", "backward"]).launches("work"),
        48
    );
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_range_does_not_get_a_background_threads_work() {
    for options in [&[][..], &["--no-host"]] {
        let report = record(&Sandbox::new(), options, "stranger");
        assert!(report.launches("work") > 0);
        assert_eq!(launches_by_range(&report)["rest"], 0, "{options:?}");
    }
}
