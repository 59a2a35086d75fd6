//! `gpuprof diff` on recordings of an H100.

use serde_json::Value;

use crate::harness::{Ran, Run, Sandbox, in_tests};

/// Each recording becomes a profile of its own name.
fn replayed(recordings: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let map = format!("/src/samples={}", in_tests("recordings/src").display());
    for recording in recordings {
        sandbox
            .replay(recording)
            .args(["--source-map", &map])
            .succeeds();
        std::fs::rename(sandbox.path("profile"), sandbox.path(recording)).unwrap();
    }
    sandbox
}

#[track_caller]
fn diff(sandbox: &Sandbox, arguments: &str, status: i32) -> Ran {
    let ran = sandbox.gpuprof(&["diff"]).args(arguments.split(' ')).run();
    assert_eq!(
        ran.status.code(),
        Some(status),
        "{arguments}\n{}\n{}",
        ran.stdout,
        ran.stderr
    );
    ran
}

#[test]
fn two_recordings_of_one_program_pass() {
    let sandbox = replayed(&["lines", "cupti-12.9", "callers"]);
    sandbox.replay("callers").succeeds();
    let same = diff(&sandbox, "callers profile --fail-above 5", 0).stdout;
    assert!(
        same.contains("No regression.") && !same.contains('!'),
        "{same}"
    );

    // These ran 21 rounds and 6.
    diff(&sandbox, "lines cupti-12.9 --fail-above 5", 0);
    diff(&sandbox, "cupti-12.9 lines --fail-above 5 --per-launch", 0);
    assert!(
        diff(&sandbox, "cupti-12.9 lines", 1)
            .stdout
            .contains("--per-launch")
    );
}

#[test]
fn a_debug_build_is_a_regression_with_a_warning() {
    let sandbox = replayed(&["jit-source", "jit-debug"]);
    let text = diff(&sandbox, "jit-source jit-debug --fail-above 5", 1).stdout;
    for expected in [
        "Regression.",
        "matmul +55%",
        "The JIT modes differ",
        "32 → 27",
        "jit_kernel.cu:13",
    ] {
        assert!(text.contains(expected), "{expected} in {text}");
    }
    diff(&sandbox, "jit-source jit-debug --fail-above 60%", 0);
    diff(&sandbox, "jit-debug jit-source", 0);

    let json: Value =
        serde_json::from_str(&diff(&sandbox, "jit-source jit-debug -f json", 1).stdout).unwrap();
    assert_eq!(json["outcome"], "regression");
    assert_eq!(json["warnings"][0]["code"], "unlike_jit_modes");
    assert_eq!(json["kernels"][0]["mean"]["old_ns"], 1_850_925.5);
    assert_eq!(json["kernels"][0]["lines_matched_by"], "text");

    let ran = diff(&sandbox, "jit-source jit-debug -f markdown -o diff.md", 1);
    assert!(ran.stderr.contains("Regression."), "{}", ran.stderr);
    assert!(
        std::fs::read_to_string(sandbox.path("diff.md"))
            .unwrap()
            .contains("| `matmul` | 1.85 ms | 2.87 ms |")
    );
}

#[test]
fn what_cannot_be_compared_exits_2_and_says_why() {
    let sandbox = replayed(&["jit-tiny"]);
    sandbox.record(&["true"]).succeeds();
    for (arguments, why) in [
        ("jit-tiny nowhere", "the new profile"),
        ("profile jit-tiny", "the old profile has no timed kernel"),
        (
            "jit-tiny jit-tiny --fail-above nan",
            "a percentage of 0 or more",
        ),
        (
            "jit-tiny jit-tiny --fail-above -5",
            "a percentage of 0 or more",
        ),
    ] {
        let ran = diff(&sandbox, arguments, 2);
        assert!(ran.stderr.contains(why), "{}", ran.stderr);
    }
}
