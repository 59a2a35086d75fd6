//! Launch stacks and NVTX ranges keep the rules for the program's threads.

use crate::harness::{Ran, Report, Run, Sandbox};
use crate::host::{callers, functions};
use crate::nvtx::{header_flag, launches_by_range};

fn record(sandbox: &Sandbox, mode: &str) -> (Ran, Report) {
    // The loader's lazy binding would take more of the stack than gpuprof does.
    let program = sandbox.compile("host_threads.c", &[&header_flag(), "-Wl,-z,now"]);
    let ran = sandbox.record(&[&program, mode]).succeeds();
    (ran, sandbox.report(&[]))
}

#[track_caller]
fn assert_whole(report: &Report, launches: u64) {
    assert_eq!(report.launches("work"), launches);
    assert_eq!(launches_by_range(report)["around"], launches);
    for caller in callers(report, "work") {
        assert!(
            functions(caller).ends_with(&["marked_launch", "launch"]),
            "{caller:#}"
        );
    }
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn ranges_take_at_most_4_kb_of_a_threads_stack_before_and_after_cuda_starts() {
    let (ran, report) = record(&Sandbox::new(), "measured");
    let used: Vec<u32> = ran
        .stdout
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert!(matches!(used[..], [..=4096, ..=4096]), "{used:?}");
    let pushed = report
        .rows("ranges")
        .iter()
        .find(|row| row["name"] == "pushed");
    assert_eq!(pushed.unwrap()["count"], 4);
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn fibres_and_signal_stacks_keep_their_frames_and_ranges() {
    assert_whole(&record(&Sandbox::new(), "fibres").1, 200);
    assert_whole(&record(&Sandbox::new(), "handler").1, 1);
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_pending_cancellation_does_not_strike_inside_a_launch_or_a_range() {
    let (ran, report) = record(&Sandbox::new(), "cancelled");
    assert_eq!(ran.stdout, "reached\n");
    assert_whole(&report, 1);
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_new_stack_is_unwound_while_another_thread_holds_the_loaders_lock() {
    assert_whole(&record(&Sandbox::new(), "loader").1, 1);
}

#[test]
#[ignore = "needs the NVTX headers: run tests/run-heavy"]
fn a_library_whose_file_is_deleted_is_unwound_through() {
    let sandbox = Sandbox::new();
    sandbox.compile("host_plugin.c", &["-shared", "-fPIC", "-DNAME=in_plugin"]);
    let (_, report) = record(&sandbox, "deleted");
    let caller = &callers(&report, "work")[0];
    assert_eq!(
        (functions(caller)[0], &caller["truncated"]),
        ("main", &false.into())
    );
}
