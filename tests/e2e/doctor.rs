//! `gpuprof doctor`: each way of failing gives its own reason.

use std::process::Command;

use serde_json::Value;

use crate::harness::{GPUPROF, Run, Sandbox, in_tests};

const ON_THE_GPU: [&str; 7] = [
    "driver",
    "GPU 0",
    "libcupti",
    "tracing",
    "PC sampling",
    "GPU counters",
    "JIT forcing",
];

struct Doctor(Vec<Value>);

impl Doctor {
    /// Checks the contract on every run: whatever is off has a reason.
    fn of(command: &mut Command) -> Self {
        let printed: Value =
            serde_json::from_str(&command.arg("--format=json").succeeds().stdout).unwrap();
        let rows = printed["components"].as_array().unwrap().clone();
        for row in &rows {
            assert_eq!(
                row["available"] == false,
                row["reason"]
                    .as_str()
                    .is_some_and(|reason| reason.len() > 30),
                "{row}"
            );
            assert_ne!(row["code"], "internal_error", "{row}");
        }
        Self(rows)
    }

    fn on_standin(variables: &[(&str, &str)]) -> Self {
        Self::of(
            Sandbox::new()
                .standin(GPUPROF)
                .arg("doctor")
                .envs(variables.iter().copied()),
        )
    }

    #[track_caller]
    fn row(&self, name: &str) -> &Value {
        self.0
            .iter()
            .find(|row| row["name"] == name)
            .unwrap_or_else(|| panic!("no row {name}"))
    }

    fn code(&self, name: &str) -> &str {
        self.row(name)["code"].as_str().unwrap_or("ok")
    }

    fn says(&self, name: &str, words: &str) -> bool {
        self.row(name).to_string().contains(words)
    }

    fn gpu_codes(&self) -> String {
        ON_THE_GPU.map(|name| self.code(name)).join(" ")
    }
}

/// Puts a library built from `source` first on the library path.
fn with_library(sandbox: &Sandbox, name: &str, source: &str) -> Command {
    std::fs::write(sandbox.path("library.c"), source).unwrap();
    sandbox
        .command("cc")
        .args(["-shared", "-fPIC", "library.c", "-o", name])
        .succeeds();
    let mut command = sandbox.gpuprof(&["doctor"]);
    command.env("LD_LIBRARY_PATH", sandbox.path(""));
    command
}

#[test]
fn all_works_on_a_healthy_gpu() {
    let doctor = Doctor::on_standin(&[("STANDIN_DEVICES", "2"), ("GPUPROF_DELAY", "100")]);
    assert_eq!(doctor.gpu_codes(), "ok ok ok ok ok ok ok");
    assert!(
        doctor.says("GPU 1", "sm_90")
            && doctor.says("libcupti", "libcupti.so.13")
            && doctor.says("libcupti", "CUPTI 13.0")
    );
    for name in [
        "perf sampling",
        "hardware counters",
        "Python frames",
        "nvdisasm",
        "libotf2",
        "output folder",
    ] {
        assert!(doctor.row(name)["available"].is_boolean());
    }
}

#[test]
fn only_the_first_cupti_13_is_said_to_crash() {
    for (version, warned) in [("130000", true), ("130001", false)] {
        let doctor = Doctor::on_standin(&[("STANDIN_CUPTI_VERSION", version)]);
        assert_eq!(doctor.says("libcupti", "can crash"), warned);
    }
}

#[test]
fn each_fault_of_the_gpu_has_its_own_reason() {
    for (variable, value, codes) in [
        (
            "STANDIN_DEVICES",
            "0",
            "ok no_gpu ok no_gpu no_gpu no_gpu no_gpu",
        ),
        (
            "STANDIN_OTHER_SUBSCRIBER",
            "1",
            "ok ok ok other_subscriber other_subscriber other_subscriber other_subscriber",
        ),
        (
            "GPUPROF_YIELD_CUPTI",
            "1",
            "ok ok ok yielded yielded yielded yielded",
        ),
        (
            "STANDIN_SAMPLING",
            "forbidden",
            "ok ok ok ok sampling_forbidden counters_forbidden ok",
        ),
        (
            "STANDIN_SAMPLING",
            "unsupported",
            "ok ok ok ok sampling_unsupported counters_unsupported ok",
        ),
        (
            "STANDIN_SAMPLING",
            "busy",
            "ok ok ok ok sampling_busy counters_busy ok",
        ),
        (
            "STANDIN_SAMPLING",
            "no-stall-reasons",
            "ok ok ok ok no_stall_reasons ok ok",
        ),
        (
            "STANDIN_BAD_TIMES",
            "zero",
            "ok ok ok tracing_partial tracing_partial tracing_partial tracing_partial",
        ),
    ] {
        assert_eq!(
            Doctor::on_standin(&[(variable, value)]).gpu_codes(),
            codes,
            "{variable}={value}"
        );
    }
}

#[test]
fn a_reason_is_the_note_that_a_report_gives() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("long_kernels.c", &[]);
    sandbox
        .record(&["--no-host", &program])
        .env("STANDIN_SAMPLING", "forbidden")
        .succeeds();
    let doctor = Doctor::on_standin(&[("STANDIN_SAMPLING", "forbidden")]);
    assert_eq!(
        doctor.row("PC sampling")["reason"],
        sandbox.report(&[]).note("sampling_forbidden")
    );
}

#[test]
fn a_libcupti_that_does_not_fit_is_named() {
    for (variable, value, words) in [
        ("STANDIN_CUPTI_VERSION", "17", "12.0 or newer is needed"),
        (
            "STANDIN_DRIVER_VERSION",
            "12080",
            "this one is for CUDA 12.8",
        ),
        ("STANDIN_CUPTI_VERSION", "139901", "newer than any"),
        ("GPUPROF_CUPTI", "/nowhere", "/nowhere"),
    ] {
        let doctor = Doctor::on_standin(&[(variable, value)]);
        assert!(doctor.says("libcupti", words), "{}", doctor.row("libcupti"));
    }
}

#[test]
fn a_driver_that_crashes_hangs_or_is_a_stub_is_a_finding() {
    let sandbox = Sandbox::new();
    let driver = |body: &str| {
        let source = format!(
            "#include <stdlib.h>\n#include <unistd.h>\nint cuDriverGetVersion(int *v) {{ *v = 13000; return 0; }}\nint cuInit(int flags) {{ {body} }}"
        );
        with_library(&sandbox, "libcuda.so.1", &source)
    };
    assert_eq!(
        Doctor::of(&mut driver("return 34;")).code("driver"),
        "driver_stub"
    );
    assert_eq!(
        Doctor::of(&mut driver("return 803;")).code("tracing"),
        "driver_mismatch"
    );
    let crashed = Doctor::of(&mut driver("abort();"));
    assert!(
        crashed.code("driver") == "probe_crashed"
            && crashed.says("driver", "SIGABRT")
            && crashed.code("output folder") == "ok"
    );
    assert_eq!(
        Doctor::of(driver("for (;;) pause();").arg("--time-limit=1")).code("driver"),
        "probe_hung"
    );
    assert_eq!(
        Doctor::of(&mut with_library(
            &sandbox,
            "libcuda.so.1",
            "int missing(); int (*use)() = missing;"
        ))
        .code("driver"),
        "no_driver"
    );
}

#[test]
fn an_output_folder_that_cannot_be_written_is_off() {
    assert_eq!(
        Doctor::of(
            Sandbox::new()
                .gpuprof(&["doctor"])
                .env("GPUPROF_OUTPUT", "/proc/profile")
        )
        .code("output folder"),
        "output_unwritable"
    );
}

#[test]
fn what_stands_in_a_programs_way_is_named() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("empty.c"), "int main(void) { return 0; }").unwrap();
    sandbox
        .command("cc")
        .args(["empty.c", "-static", "-s", "-o", "static"])
        .succeeds();
    std::fs::write(sandbox.path("script"), "#!./static\n").unwrap();
    let doctor = |program: &str| Doctor::of(&mut sandbox.gpuprof(&["doctor", program]));
    let fixed = doctor("./static");
    assert_eq!(
        (
            fixed.code("program: preloading"),
            fixed.code("program: host line info")
        ),
        ("static_program", "no_host_lines")
    );
    assert_eq!(
        doctor("./script").code("program: preloading"),
        "static_program"
    );
    let plain = doctor(&sandbox.compile("long_kernels.c", &[]));
    assert_eq!(
        (
            plain.code("program: preloading"),
            plain.code("program: host line info")
        ),
        ("ok", "ok")
    );
    assert_eq!(
        sandbox
            .gpuprof(&["doctor", "no-such-program"])
            .run()
            .status
            .code(),
        Some(2)
    );
}

#[test]
#[ignore = "needs nvcc: run tests/run-heavy"]
fn missing_line_info_is_seen_however_the_code_is_packed() {
    let sandbox = Sandbox::new();
    let packed = "-Xfatbin=-compress-all";
    for (flags, code) in [
        (&["-arch=sm_80"][..], "no_line_info"),
        (&["-arch=sm_80", "-lineinfo"], "ok"),
        (
            &["-arch=sm_80", packed, "--compress-mode=speed"],
            "no_line_info",
        ),
        (&["-arch=sm_80", packed, "-lineinfo"], "ok"),
        (&["-arch=compute_80"], "no_line_info"),
    ] {
        sandbox
            .command("nvcc")
            .args(flags)
            .arg("-c")
            .arg(in_tests("programs/one_kernel.cu"))
            .args(["-o", "kernel.o"])
            .succeeds();
        let doctor = Doctor::of(&mut sandbox.gpuprof(&["doctor", "kernel.o"]));
        assert!(
            doctor.code("program: GPU line info") == code
                && !doctor.says("program: GPU line info", "no kernels"),
            "{flags:?}"
        );
    }
}

#[test]
fn an_absent_libcupti_and_a_stub_are_told_apart() {
    let sandbox = Sandbox::new();
    let stub = Doctor::of(
        with_library(&sandbox, "libcupti.so.13", "int nothing;")
            .env("GPUPROF_CUPTI", sandbox.path("")),
    );
    assert!(
        stub.says("libcupti", "it is a stub"),
        "{}",
        stub.row("libcupti")
    );
    // A machine may have a real one, which is then the one found.
    let absent = Doctor::on_standin(&[("STANDIN_NO_CUPTI", "1")]);
    assert!(
        absent.says("libcupti", "pip install nvidia-cuda-cupti")
            == (absent.code("tracing") == "no_cupti")
    );
    assert!(!absent.says("libcupti", "it is a stub") && !absent.says("libcupti", "cupti-13/"));
}

#[test]
fn a_setuid_program_is_named() {
    use std::os::unix::fs::{PermissionsExt, chown};
    let sandbox = Sandbox::new();
    let copy = sandbox.path("setuid");
    std::fs::copy("/bin/true", &copy).unwrap();
    // Root can give a file away; for anyone else, `su` is another user's setuid program.
    let program = if chown(&copy, Some(65_533), None).is_ok() {
        "./setuid"
    } else {
        "su"
    };
    std::fs::set_permissions(&copy, PermissionsExt::from_mode(0o4755)).unwrap();
    assert_eq!(
        Doctor::of(&mut sandbox.gpuprof(&["doctor", program])).code("program: preloading"),
        "setuid_program"
    );
}

#[test]
#[ignore = "needs perf events: run tests/run-heavy"]
fn a_container_that_limits_perf_is_told_what_to_allow() {
    let sandbox = Sandbox::new();
    let confine = sandbox.compile("host_confine.c", &[]);
    let doctor = Doctor::of(
        sandbox
            .standin(&confine)
            .args(["no-perf", GPUPROF, "doctor"]),
    );
    assert!(
        doctor.says("perf sampling", "--cap-add PERFMON")
            && doctor.says("hardware counters", "--cap-add PERFMON")
    );
    assert_eq!(doctor.gpu_codes(), "ok ok ok ok ok ok ok");
    assert_eq!(
        Doctor::of(&mut sandbox.gpuprof(&["doctor"])).code("perf sampling"),
        "ok"
    );
}
