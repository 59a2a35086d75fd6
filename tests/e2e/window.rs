//! Capture windows.

use crate::harness::{Report, Sandbox};

fn launches_outside(report: &Report) -> u64 {
    let rows = report
        .rows("kernels")
        .iter()
        .filter(|kernel| kernel["symbol"] == "outside");
    rows.map(|kernel| kernel["launches"].as_u64().unwrap_or(0))
        .sum()
}

#[test]
fn the_program_opens_windows_from_any_thread() {
    let report = Sandbox::new().profile("window.c", &["--capture=api", "--", "api"]);
    assert_eq!(
        (report.launches("inside"), launches_outside(&report)),
        (10, 0)
    );
    assert_eq!(report.kernel("inside")["gpu_time_ns"], 20_000_000);
    assert!(report.samples("inside") > 0);
    let idle_ns: u64 = report
        .rows("idle")
        .iter()
        .map(|row| row["idle_ns"].as_u64().unwrap())
        .sum();
    assert!(
        idle_ns < 2_000_000_000,
        "the sleep between the windows counts as idle: {idle_ns}"
    );
}

#[test]
fn a_delay_and_a_duration_keep_the_rest_out() {
    let report = Sandbox::new().profile(
        "window.c",
        &["--delay", "2", "--duration", "3s", "--", "timed"],
    );
    assert_eq!(
        (report.launches("inside"), launches_outside(&report)),
        (5, 0)
    );
}

#[test]
fn without_a_window_the_profiler_calls_change_nothing() {
    let report = Sandbox::new().profile("window.c", &["--", "api"]);
    assert_eq!(
        (report.launches("inside"), launches_outside(&report)),
        (10, 20)
    );
}
