//! `gpuprof demo`, with and without a GPU.

use std::fs;

use serde_json::Value;

use crate::harness::{GPUPROF, Run, Sandbox, in_tests};

/// The demo on a machine that has a driver, but no GPU.
fn without_gpu(sandbox: &Sandbox, arguments: &[&str]) -> std::process::Command {
    let mut command = sandbox.standin(GPUPROF);
    command
        .env("STANDIN_DEVICES", "0")
        .arg("demo")
        .args(arguments);
    command
}

/// If this fails after a change to the record format, run `launcher/demo/make`.
#[test]
fn without_a_gpu_it_says_why_and_shows_the_h100s_own_figures() {
    let sandbox = Sandbox::new();
    let ran = without_gpu(&sandbox, &[]).succeeds();
    assert!(
        ran.stderr.contains("CUDA_ERROR_NO_DEVICE"),
        "{}",
        ran.stderr
    );
    assert!(ran.stderr.contains("recording made on an NVIDIA H100"));
    assert!(ran.stdout.contains("This is a recording"), "{}", ran.stdout);
    assert!(ran.stdout.contains("x = __sinf(x)"), "{}", ran.stdout);

    let report = sandbox.report(&["--all"]);
    assert!(report.has_note("demo_recording"));
    assert_eq!(report.rows("processes")[0]["host"], "recorded-h100");
    assert_eq!(report.rows("processes")[0]["complete"], true);
    assert_eq!(report.0["verdict"]["bound"], "gpu");
    let expected = fs::read(in_tests("recordings/lines/expected.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    for (symbol, figures) in expected.as_object().unwrap() {
        assert_eq!(report.launches(symbol), figures["launches"]);
        assert_eq!(report.kernel(symbol)["gpu_time_ns"], figures["gpu_time_ns"]);
        assert_eq!(
            report.samples(symbol),
            figures["samples"].as_u64().unwrap_or(0)
        );
    }
    let lines = report.kernel("_Z10math_boundPKfPfi")["lines"].to_string();
    assert!(lines.contains("x = __sinf(x) + __expf(-x);"), "{lines}");
}

#[test]
fn it_runs_twice_in_one_folder_and_overwrites_nothing() {
    let sandbox = Sandbox::new();
    without_gpu(&sandbox, &[]).succeeds();
    without_gpu(&sandbox, &[]).succeeds();
    assert!(sandbox.path("gpuprof-demo-2").is_dir());
    let ran = without_gpu(&sandbox, &["-o", "gpuprof-demo"]).run();
    assert_eq!(ran.status.code(), Some(2));
    assert!(ran.stderr.contains("already holds another run"));
}

#[test]
fn with_a_gpu_it_profiles_the_sample_and_saves_its_source() {
    let sandbox = Sandbox::new();
    // A path that PTX cannot hold.
    let cache = tempfile::Builder::new().suffix("é").tempdir().unwrap();
    let ran = sandbox
        .standin(GPUPROF)
        .env("XDG_CACHE_HOME", cache.path())
        .arg("demo")
        .run();
    // The stand-in computes nothing, and the sample must notice.
    assert!(
        ran.stderr.contains("the product is wrong"),
        "{}",
        ran.stderr
    );
    assert_eq!(ran.status.code(), Some(1));

    let report = sandbox.report(&["--all"]);
    assert!(!report.has_note("demo_recording"));
    assert_eq!(report.launches("matrix_mul"), 1);
    let lines = report.kernel("matrix_mul")["lines"].to_string();
    assert!(
        lines.contains("dot += a_square[y][i] * b_square[i][x];"),
        "{lines}"
    );
}
