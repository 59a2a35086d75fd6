//! `record --gpu-counters`. The stand-in's kernels read 1,000 GB/s and write 500.

use serde_json::Value;

use crate::harness::{GPUPROF, Report, Run, Sandbox};

fn record(variables: &[(&str, &str)], options: &[&str]) -> (Sandbox, Report) {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("long_kernels.c", &[]);
    sandbox
        .record(&["--no-host", "--gpu-counters"])
        .args(options)
        .arg(program)
        .envs(variables.iter().copied())
        .succeeds();
    let report = sandbox.report(&[]);
    assert_eq!(report.launches("long_one"), 1);
    (sandbox, report)
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!(
        value
            .as_f64()
            .is_some_and(|value| (value / expected - 1.0).abs() < 0.01),
        "{value} is not {expected}"
    );
}

#[test]
fn a_long_kernel_has_its_own_counters_and_others_have_none() {
    let (_sandbox, report) = record(&[], &[]);
    let own = &report.kernel("long_one")["gpu_counters"];
    for (key, expected) in [
        ("dram_read_bytes_per_s", 1e12),
        ("dram_write_bytes_per_s", 5e11),
        ("dram_percent_of_peak", 45.0),
        ("sm_active_percent", 100.0),
        ("warp_instructions_per_s", 2e11),
        ("tensor_active_percent", 25.0),
    ] {
        assert_near(&own[key], expected);
    }
    for kernel in ["short_one", "covered"] {
        assert!(report.kernel(kernel)["gpu_counters"].is_null(), "{kernel}");
    }
    assert!(report.note("counters_short_kernels").contains("2 kernels"));
    assert!(report.kernel("long_one")["samples"].is_null() && report.has_note("counters_instead"));

    let steps = report.rows("gpu_counters")[0]["over_time"]
        .as_array()
        .unwrap();
    let active: Vec<f64> = steps
        .iter()
        .filter_map(|step| step["sm_active_percent"].as_f64())
        .collect();
    assert!(active.contains(&0.0) && active.contains(&100.0));
}

#[test]
fn each_refusal_has_its_own_note_and_leaves_the_timings() {
    for (how, code) in [
        ("forbidden", "counters_forbidden"),
        ("unsupported", "counters_unsupported"),
        ("busy", "counters_busy"),
    ] {
        let (_sandbox, report) = record(&[("STANDIN_SAMPLING", how)], &[]);
        assert!(
            report.has_note(code) && report.0["gpu_counters"].is_null(),
            "{how}"
        );
    }
}

#[test]
fn what_does_not_fit_one_pass_is_named_and_null() {
    let (_sandbox, report) = record(
        &[("STANDIN_COUNTERS", "two-passes")],
        &["--counter-interval", "200us"],
    );
    let own = &report.kernel("long_one")["gpu_counters"];
    assert!(
        report.note("counters_left_out").contains("tensor-active")
            && own["tensor_active_percent"].is_null()
    );
    assert!(own["samples"].as_u64().unwrap() >= 195);
}

#[test]
fn times_on_an_unknown_clock_are_not_given_to_kernels() {
    let (_sandbox, report) = record(&[("STANDIN_COUNTERS", "unknown-clock")], &[]);
    assert!(
        report.has_note("counters_unaligned")
            && report.kernel("long_one")["gpu_counters"].is_null()
    );
    assert_near(
        &report.rows("gpu_counters")[0]["over_time"][10]["dram_read_bytes_per_s"],
        1e12,
    );
}

#[test]
fn losses_are_noted() {
    assert!(
        record(&[("STANDIN_COUNTERS", "overflow")], &[])
            .1
            .has_note("counters_overflow")
    );
    assert!(
        record(&[], &["--max-size", "20kB"])
            .1
            .has_note("counters_capped")
    );
}

#[test]
fn counters_and_pc_sampling_never_share_a_gpu() {
    for (first, second, code) in [
        ("--gpu-counters", "--period=18", "sampling_elsewhere"),
        ("--period=18", "--gpu-counters", "counters_elsewhere"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.compile("long_kernels.c", &[]);
        let script = r#""$0" record --no-host -o first "$1" ./long_kernels done &
            until [ -e counting ]; do sleep 0.02; done
            "$0" record --no-host -o second "$2" ./long_kernels; touch done; wait"#;
        sandbox
            .standin("sh")
            .args(["-c", script, GPUPROF, first, second])
            .succeeds();
        let [first, second] = ["first", "second"].map(|folder| sandbox.report(&[folder]));
        assert_eq!((first.launches("cover"), second.launches("cover")), (1, 1));
        assert!(second.has_note(code) && !first.has_note(code));
    }
}

#[test]
fn options_that_contradict_each_other_are_refused() {
    for options in [
        &["--gpu-counters", "--exact"][..],
        &["--counter-interval=1ms"],
        &["--gpu-counters", "--counter-interval=1ns"],
    ] {
        assert_eq!(
            Sandbox::new()
                .record(options)
                .arg("true")
                .run()
                .status
                .code(),
            Some(2)
        );
    }
}
