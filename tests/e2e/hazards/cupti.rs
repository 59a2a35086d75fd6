//! A CUPTI that is absent, unsuitable, in use, or unwilling to sample.

use super::{provoke, unharmed};
use crate::harness::{Report, Run, Sandbox, in_tests};

fn launches_with(sandbox: &Sandbox, variables: &[(&str, &str)], options: &[&str]) -> Report {
    let program = sandbox.compile("launches.c", &[]);
    // A short PATH keeps the search away from any real CUPTI in a Python environment.
    unharmed(
        sandbox,
        &[variables, &[("PATH", "/usr/bin:/bin")]].concat(),
        options,
        &[&program, "20", "5000"],
    )
    .1
}

fn build_bundled_cupti(sandbox: &Sandbox) {
    std::fs::create_dir(sandbox.path("bundled")).unwrap();
    let flags = [
        "-shared",
        "-fPIC",
        "-DLIBRARY",
        "-Wl,-soname,libcupti.so.13",
        "-o",
        "bundled/libcupti.so.13",
    ];
    sandbox
        .command("cc")
        .args(flags)
        .arg(in_tests("programs/hazards/own_cupti.c"))
        .succeeds();
}

#[test]
fn the_programs_own_cupti_still_loads_after_ours() {
    let sandbox = Sandbox::new();
    build_bundled_cupti(&sandbox);
    let program = sandbox.compile(
        "hazards/own_cupti.c",
        &["-Wl,--disable-new-dtags,-rpath,$ORIGIN/bundled"],
    );
    let (ran, report) = unharmed(&sandbox, &[], &[], &[&program]);
    assert_eq!((ran.stdout.as_str(), report.launches("work")), ("42\n", 1));
}

#[test]
fn an_unusable_cupti_gets_one_note_with_path_and_cure() {
    let sandbox = Sandbox::new();
    build_bundled_cupti(&sandbox);
    for (variables, options, evidence) in [
        (("STANDIN_NO_CUPTI", "1"), &[][..], "There is none in"),
        (
            ("STANDIN_NO_CUPTI", "1"),
            &["--cupti", "bundled"],
            "bundled/libcupti.so.13",
        ),
        (("STANDIN_CUPTI_VERSION", "17"), &[], "API version 17"),
    ] {
        let report = launches_with(&sandbox, &[variables], options);
        let note = report.note("no_cupti");
        assert!(
            note.contains(evidence) && note.contains("pip install") && !report.has_note("no_cuda"),
            "{note}"
        );
    }
}

/// The real 13.2, which PyTorch bundles, overflows the stack there.
#[test]
fn a_cupti_that_would_crash_without_nvidias_driver_is_not_called() {
    let sandbox = Sandbox::new();
    let source = "int cuptiActivityEnable_v2; int cuptiGetVersion(void) { __builtin_trap(); }";
    std::fs::write(sandbox.path("fatal.c"), source).unwrap();
    let flags = ["-shared", "-fPIC", "fatal.c", "-o", "libcupti.so.13"];
    sandbox.command("cc").args(flags).succeeds();
    let report = launches_with(&sandbox, &[], &["--cupti", "./libcupti.so.13"]);
    let note = report.note("cupti_override_ignored");
    assert!(note.contains("without NVIDIA's driver"), "{note}");
    assert_eq!(report.launches("work"), 20);
}

#[test]
fn a_newer_cupti_is_used_and_noted() {
    let report = launches_with(&Sandbox::new(), &[("STANDIN_CUPTI_VERSION", "139900")], &[]);
    assert!(report.launches("work") == 20 && report.note("cupti_newer").contains("libcupti.so.13"));
}

#[test]
fn the_first_subscriber_keeps_cupti_unless_we_yield() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("hazards/subscriber.c", &["-l:libcupti.so.13"]);
    assert!(
        unharmed(&sandbox, &[], &[], &[&program, "before"])
            .1
            .has_note("other_subscriber")
    );
    assert!(
        unharmed(&sandbox, &[], &["--yield-cupti"], &[&program, "after"])
            .1
            .has_note("yielded")
    );
    assert_eq!(
        sandbox.preloaded(&program).arg("after").succeeds().stdout,
        "39\n"
    );
    let report = sandbox.report(&[]);
    assert!(
        report.launches("work") == 1 && report.note("subscriber_refused").contains("--yield-cupti")
    );
}

#[test]
fn each_refusal_to_sample_has_its_own_note_and_keeps_the_rest() {
    let sandbox = Sandbox::new();
    for (refusal, code) in [
        ("forbidden", "sampling_forbidden"),
        ("unsupported", "sampling_unsupported"),
        ("busy", "sampling_busy"),
        ("no-stall-reasons", "no_stall_reasons"),
    ] {
        let report = launches_with(&sandbox, &[("STANDIN_SAMPLING", refusal)], &[]);
        let kernel = report.kernel("work");
        assert!(
            report.has_note(code) && kernel["samples"].is_null(),
            "{refusal}: {:#}",
            report.0["notes"]
        );
        assert_eq!(
            (&kernel["gpu_time_ns"], &kernel["callers"][0]["launches"]),
            (&100_000_000.into(), &20.into())
        );
    }
}

#[test]
fn an_overflow_says_when_sampling_ended() {
    let report = launches_with(&Sandbox::new(), &[], &["--period", "7"]);
    assert!(report.launches("work") == 20 && report.note("sampler_overflow").contains(" ms after"));
}

#[test]
fn an_unused_context_does_not_take_the_sampler() {
    let sandbox = Sandbox::new();
    sandbox.compile("launches.c", &[]);
    let program = sandbox.compile("hazards/spare_context.c", &[]);
    assert!(unharmed(&sandbox, &[], &[], &[&program]).1.samples("work") > 0);
}

#[test]
fn records_that_cupti_drops_are_counted() {
    let report = provoke("spaced_launches.c", &[("STANDIN_DROP_EVERY", "4")], &[]);
    assert!(report.launches("work") == 15 && report.note("dropped_by_cupti").contains('5'));
}
