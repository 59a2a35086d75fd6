//! Forcing debug and line info onto code that the driver compiles.

use crate::harness::{Report, Run, Sandbox};

struct Forced {
    /// Each compiling call as the driver saw it, such as `cuModuleLoadDataEx debug=1 lines=1`.
    calls: Vec<String>,
    summary: String,
    report: Report,
}

fn force(way: &str, options: &[&str]) -> Forced {
    run("jit.c", &[way], options, "allowed")
}

/// Also checks that the program sees what it sees without gpuprof.
fn run(source: &str, words: &[&str], options: &[&str], in_callbacks: &str) -> Forced {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(source, &[]);
    let alone = sandbox.standin(&program).args(words).run();
    let profiled = sandbox
        .record(options)
        .arg(&program)
        .args(words)
        .env("STANDIN_COMPILING_IN_CALLBACKS", in_callbacks)
        .env("STANDIN_JIT_LOG", "calls")
        .run();
    assert_eq!(
        (profiled.status, &profiled.stdout),
        (alone.status, &alone.stdout),
        "{words:?}: {}",
        profiled.stderr
    );
    let log = std::fs::read_to_string(sandbox.path("calls")).unwrap();
    let calls = log
        .lines()
        .map(|line| line.split(" options=").next().unwrap().into())
        .collect();
    Forced {
        calls,
        summary: profiled.stderr,
        report: sandbox.report(&[]),
    }
}

#[test]
fn both_are_forced_however_the_function_was_found() {
    for way in ["linked", "dlsym", "procaddress"] {
        let forced = force(way, &[]);
        assert_eq!(forced.calls, ["cuModuleLoadDataEx debug=1 lines=1"]);
        assert_eq!(forced.report.kernel("work")["line_kind"], "ptx");
        assert!(
            forced.summary.contains("--jit-info=lines"),
            "{}",
            forced.summary
        );
    }
}

#[test]
fn the_option_chooses_what_is_forced() {
    let lines = force("linked", &["--jit-info=lines"]);
    assert_eq!(lines.calls, ["cuModuleLoadDataEx debug=0 lines=1"]);
    let off = force("linked", &["--jit-info=off"]);
    assert_eq!(off.calls, ["cuModuleLoadDataEx debug=0 lines=0"]);
    assert_eq!(off.report.kernel("work")["line_kind"], "none");
}

#[test]
fn links_and_libraries_get_lines_alone_and_machine_code_nothing() {
    let link = force("link", &[]);
    assert_eq!(
        link.calls,
        [
            "cuLinkCreate_v2 debug=0 lines=1",
            "cuLinkAddData_v2 debug=0 lines=1",
            "cuModuleLoadDataEx debug=0 lines=0"
        ]
    );
    let library = force("library", &[]);
    assert_eq!(library.calls, ["cuLibraryLoadData debug=0 lines=1"]);
    for forced in [link, library] {
        assert_eq!(forced.report.kernel("work")["line_kind"], "ptx");
    }
}

#[test]
fn forcing_never_fails_a_load() {
    for way in ["optimized", "fragile"] {
        let forced = force(way, &[]);
        assert_eq!(
            forced.calls.last().unwrap(),
            "cuModuleLoadDataEx debug=0 lines=1"
        );
        assert!(forced.report.has_note("jit_conflict") && forced.report.launches("work") == 1);
    }
}

#[test]
fn bad_ptx_fails_as_it_would_have() {
    let forced = force("invalid", &[]);
    assert_eq!(
        forced.calls.last().unwrap(),
        "cuModuleLoadDataEx debug=0 lines=0"
    );
    assert!(!forced.report.has_note("jit_conflict") && !forced.report.has_note("jit_refused"));
}

const PTX: &str = ".version 9.0\n.visible .entry work()\n{\nret;\n}\n";

#[test]
fn a_conflict_that_can_be_seen_needs_no_call_from_a_callback() {
    let optimized = run("jit.c", &["optimized"], &[], "hangs");
    assert_eq!(optimized.calls, ["cuModuleLoadDataEx debug=0 lines=1"]);
    let spilling = PTX.replace("ret;", ".pragma \"enable_smem_spilling\";\nret;");
    let numbered = format!("{PTX}.file 0x1 \"a.cu\"\n");
    for (way, ptx, last_call) in [
        ("module", &*spilling, "cuModuleLoadDataEx debug=0 lines=1"),
        ("bare", &numbered, "cuModuleLoadData debug=0 lines=0"),
        ("own-debug", PTX, "cuLinkAddData_v2 debug=1 lines=0"),
        ("link-debug", PTX, "cuLinkAddData_v2 debug=1 lines=0"),
    ] {
        let forced = run("jit_link.c", &[way, ptx], &[], "hangs");
        assert_eq!(forced.calls.last().unwrap(), last_call, "{way}");
        assert_eq!(forced.report.has_note("jit_conflict"), way == "module");
    }
}

#[test]
fn links_and_libraries_are_tried_again_without_lines() {
    for (mark, is_ours) in [
        ("STANDIN_FAILS_WITH_LINES", true),
        ("STANDIN_INVALID_PTX", false),
    ] {
        for way in ["data", "file", "library"] {
            let forced = run(
                "jit_link.c",
                &[way, &format!("{PTX}{mark}")],
                &[],
                "allowed",
            );
            assert!(forced.calls.last().unwrap().ends_with("lines=0"), "{way}");
            assert_eq!(forced.report.has_note("jit_refused"), is_ours, "{way}");
        }
    }
}

#[test]
fn where_the_driver_will_not_try_again_the_first_result_stands_with_a_note() {
    let ptx = format!("{PTX}STANDIN_INVALID_PTX");
    let forced = run("jit_link.c", &["bare", &ptx], &[], "refused");
    assert!(
        forced
            .report
            .note("jit_broke_load")
            .contains("--jit-info=off")
    );
}
