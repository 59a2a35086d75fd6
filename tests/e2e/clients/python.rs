//! Programs on Python's CUDA packages, which know nothing of gpuprof or the stand-in.

use serde_json::Value;

use crate::harness::{Run, Sandbox, in_tests};
use crate::host::line_of;
use crate::nvtx::tools;

/// Checks the output, the launches and the caller, and returns the kernel.
fn profile(environment: &str, script: &str) -> Value {
    let (sandbox, script) = (Sandbox::new(), format!("clients/{script}"));
    let python = format!("{}/{environment}/bin/python", tools());
    let run = |mut command: std::process::Command| {
        command.arg(in_tests("programs").join(&script));
        command.env("PYCUDA_CACHE_DIR", sandbox.path("")).succeeds()
    };
    // Alone first, which leaves a build without lines in any cache.
    let (alone, profiled) = (
        run(sandbox.standin(&python)),
        run(sandbox.record(&[&python])),
    );
    assert_eq!(alone.stdout, profiled.stdout);
    assert!(
        !profiled.stderr.contains("stand-in:"),
        "{}",
        profiled.stderr
    );

    let report = sandbox.report(&["--all"]);
    let [kernel] = report.rows("kernels") else {
        panic!("{}", profiled.stderr);
    };
    assert!(kernel["symbol"].as_str().unwrap().contains("scale"));
    assert_eq!(
        (&kernel["launches"], &kernel["gpu_time_ns"]),
        (&20.into(), &(20 * 2_048_000).into())
    );
    let line = line_of(&script, "[launch]");
    let is_launch = |frame: &Value| {
        frame["kind"] == "python" && frame["function"] == "step" && frame["line"] == line
    };
    let from_step = kernel["callers"].as_array().unwrap().iter();
    let from_step =
        from_step.filter(|caller| caller["stack"].as_array().unwrap().iter().any(is_launch));
    assert_eq!(
        from_step
            .map(|caller| caller["launches"].as_u64().unwrap())
            .sum::<u64>(),
        20,
        "{:#}",
        kernel["callers"]
    );
    kernel.clone()
}

fn sampled<'a>(kernel: &'a Value, rows: &str) -> impl Iterator<Item = &'a Value> {
    let rows = kernel[rows].as_array().into_iter().flatten();
    rows.filter(|row| row["samples"].as_u64() > Some(0))
}

fn has_text(row: &Value, text: &str) -> bool {
    row["text"]
        .as_str()
        .is_some_and(|shown| shown.contains(text))
}

#[test]
#[ignore = "needs numba-cuda: run tests/run-heavy"]
fn numba_gets_ptx_lines() {
    let kernel = profile("python-clients", "with_numba.py");
    assert_eq!(kernel["line_kind"], "ptx");
    assert!(
        sampled(&kernel, "ptx_lines").any(|row| has_text(row, "ld.global")),
        "{kernel:#}"
    );
}

#[test]
#[ignore = "needs cuda.core: run tests/run-heavy"]
fn cuda_core_gets_source_lines_with_their_text() {
    let kernel = profile("python-clients", "with_cuda_core.py");
    assert!(
        sampled(&kernel, "lines").any(|row| row["line"] == 3 && has_text(row, "[hot]")),
        "{kernel:#}"
    );
}

#[test]
#[ignore = "needs PyCUDA and nvcc: run tests/run-heavy"]
fn pycuda_gets_source_lines() {
    let kernel = profile("pycuda", "with_pycuda.py");
    // PyCUDA puts one line before the source, and deletes the file once it is compiled.
    let is_hot =
        |row: &Value| row["line"] == 4 && row["file"].as_str().unwrap().ends_with("/kernel.cu");
    assert!(sampled(&kernel, "lines").any(is_hot), "{kernel:#}");
}

#[test]
fn pycudas_own_flags_are_kept_and_line_info_joins_them_once() {
    const FLAGS: &str = "PYCUDA_DEFAULT_NVCC_FLAGS";
    let sandbox = Sandbox::new();
    for (given, seen) in [("-O2", "-O2 -lineinfo\n"), ("-G", "-G\n")] {
        // Through `env`, so that two processes in turn load the library.
        let mut command = sandbox.preloaded("env");
        command.args(["printenv", FLAGS]).env(FLAGS, given);
        assert_eq!(command.succeeds().stdout, seen);
    }
}
