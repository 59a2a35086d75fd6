//! What CUPTI's documents allow it to do with its records.

use super::{provoke, recorded_and_lost, total};
use crate::harness::{Run, Sandbox};

#[test]
fn a_running_kernel_holds_back_few_finished_ones() {
    let report = provoke("held_back.c", &[], &["busy"]);
    assert_eq!(recorded_and_lost(&report), 100);
    assert!(report.launches("work") >= 50, "{}", report.launches("work"));
}

#[test]
fn a_recapture_launches_nothing() {
    let report = provoke("held_back.c", &[], &["recapture"]);
    assert_eq!(
        (
            total(&report, "work", "launches"),
            recorded_and_lost(&report)
        ),
        (21, 21)
    );
}

#[test]
fn a_buffer_that_ends_in_an_incomplete_record_is_no_error() {
    let report = Sandbox::new().profile("launches.c", &["--no-host", "--", "1", "1"]);
    assert!(!report.has_note("internal_error") && !report.has_note("untimed"));
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/abrupt_end.c", &[]);
    let mut unfinished = sandbox.record(&["--no-pc-sampling", &program, "_exit"]);
    unfinished.env("STANDIN_BLOCK_NS", "10000000").run();
    let report = sandbox.report(&[]);
    assert!(report.launches("work") == 7 && !report.has_note("internal_error"));
}

#[test]
fn hidden_gpus_are_left_out_and_mig_instances_are_told_apart() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("launches.c", &[]);
    let uuid = "01234567-89ab-cdef-0123-456789abcdef";
    let mut command = sandbox.record(&[&program, "1", "1"]);
    command.envs([("STANDIN_HIDDEN_DEVICES", "2"), ("STANDIN_MIG", "1")]);
    command.env("STANDIN_SHARED_UUID", uuid).succeeds();
    let gpus = sandbox.report(&[]).0["gpus"].to_string().replace('-', "");
    assert!(
        gpus.contains(&uuid.replace('-', "")) && !gpus.contains("Hidden"),
        "{gpus}"
    );
}

#[test]
fn after_the_duration_cupti_has_nothing_left_to_call_us_for() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/held_back.c", &[]);
    let ran = (sandbox.record(&["--duration", "4", &program, "retired"])).succeeds();
    assert_eq!(ran.stdout, "0\n");
    let report = sandbox.report(&[]);
    assert!(report.launches("work") == 1 && report.samples("work") > 0);
    assert!(super::all_complete(&report));
}

#[test]
fn kernels_without_any_record_are_lost_and_the_note_names_cupti() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.record(&[&sandbox.compile("launches.c", &[]), "5", "1"]);
    command.env("STANDIN_NO_KERNEL_RECORDS", "1").succeeds();
    let report = sandbox.report(&[]);
    assert!(report.note("no_kernel_records").contains("--cupti"));
    assert!(!report.has_note("no_cuda") && !report.has_note("no_gpu_work"));
    assert_eq!(recorded_and_lost(&report), 5);
}
