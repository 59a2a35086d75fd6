//! `doctor`'s cures, each applied in a sandbox, with `--require` as the judge.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::harness::{GPUPROF, Run, Sandbox};

const SITE: &str = "venv/lib/python3.12/site-packages/nvidia";

/// Why the row is off, if it is. The exit status must agree.
#[track_caller]
fn off(doctor: &mut Command, row: &str) -> Option<String> {
    let ran = doctor.args(["--format=json", "--require", row]).run();
    let printed: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let rows = printed["components"].as_array().unwrap();
    let reason = rows.iter().find(|own| own["name"] == row).unwrap()["reason"].as_str();
    assert_eq!(
        ran.status.code(),
        Some(reason.is_some().into()),
        "{reason:?}"
    );
    reason.map(str::to_owned)
}

#[track_caller]
fn assert_advises(doctor: &mut Command, row: &str, cure: &str) {
    let reason = off(doctor, row);
    assert!(
        reason.as_ref().is_some_and(|reason| reason.contains(cure)),
        "{reason:?}"
    );
}

fn on_standin(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Command {
    let mut command = sandbox.standin(GPUPROF);
    command.arg("doctor").envs(variables.iter().copied());
    command
}

fn standin_file(sandbox: &Sandbox, name: &str) -> PathBuf {
    let printed = sandbox
        .standin("printenv")
        .arg("STANDIN_DIR")
        .succeeds()
        .stdout;
    Path::new(printed.trim()).join(name)
}

/// Puts `file` where pip puts the package's.
fn install(sandbox: &Sandbox, file: &Path, place: &str) {
    let path = sandbox.path(SITE).join(place);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::remove_file(&path).ok();
    symlink(file, path).unwrap();
}

#[test]
fn require_gates_on_the_named_rows_alone() {
    let sandbox = Sandbox::new();
    let gate = |names: &[&str]| {
        let mut doctor = on_standin(&sandbox, &[("STANDIN_SAMPLING", "forbidden")]);
        let ran = doctor
            .args(names.iter().map(|names| format!("--require={names}")))
            .run();
        (
            ran.status.code().unwrap(),
            ran.stdout.is_empty(),
            ran.stderr,
        )
    };
    assert_eq!(
        gate(&["driver,gpu-0", "JIT forcing"]),
        (0, false, String::new())
    );
    let unmet = "gpuprof: required, but off: PC sampling, gpu1 (there is no such row here)\n";
    assert_eq!(
        gate(&["tracing,pc_sampling,gpu1"]),
        (1, false, unmet.into())
    );
    for (name, words) in [
        ("drvier", "there are driver, "),
        ("", "no row"),
        ("program: preloading", "needs a program"),
    ] {
        let (code, ran_nothing, error) = gate(&[name]);
        assert!(code == 2 && ran_nothing && error.contains(words), "{error}");
    }
}

#[test]
fn every_row_can_be_required() {
    let sandbox = Sandbox::new();
    let doctor = || sandbox.gpuprof(&["doctor", "--format=json", "true"]);
    let printed: Value = serde_json::from_str(&doctor().succeeds().stdout).unwrap();
    let rows = printed["components"].as_array().unwrap();
    let flags = rows
        .iter()
        .map(|row| format!("--require={}", row["name"].as_str().unwrap()));
    let ran = doctor().args(flags).run();
    assert!(
        matches!(ran.status.code(), Some(0 | 1)) && !ran.stderr.contains("no such row"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_cuda_11_driver_is_told_to_upgrade() {
    let sandbox = Sandbox::new();
    let doctor = |driver| {
        on_standin(
            &sandbox,
            &[
                ("STANDIN_DRIVER_VERSION", driver),
                ("STANDIN_CUPTI_VERSION", "28"),
            ],
        )
    };
    let reason = off(&mut doctor("11080"), "tracing").unwrap();
    assert!(
        reason.contains("upgrade the driver") && !reason.contains("pip install"),
        "{reason}"
    );
    assert_eq!(off(&mut doctor("12090"), "tracing"), None);
}

#[test]
#[ignore = "needs a machine with no CUDA toolkit: run tests/run-heavy"]
fn with_no_toolkit_the_cupti_that_is_advised_is_found_and_accepted() {
    for (driver, cupti, package, place) in [
        (
            "12090",
            "28",
            "nvidia-cuda-cupti-cu12",
            "cuda_cupti/lib/libcupti.so.12",
        ),
        (
            "13000",
            "130001",
            "nvidia-cuda-cupti",
            "cu13/lib/libcupti.so.13",
        ),
    ] {
        let sandbox = Sandbox::new();
        let doctor = || {
            let versions = [
                ("STANDIN_DRIVER_VERSION", driver),
                ("STANDIN_CUPTI_VERSION", cupti),
            ];
            let mut doctor = on_standin(&sandbox, &versions);
            doctor
                .env("STANDIN_NO_CUPTI", "1")
                .env("VIRTUAL_ENV", sandbox.path("venv"))
                .env("PATH", "/usr/bin:/bin");
            doctor
        };
        assert_advises(
            &mut doctor(),
            "tracing",
            &format!("`pip install {package}`"),
        );
        let major = &driver[..2];
        let library = standin_file(&sandbox, &format!("cupti-{major}/libcupti.so.{major}"));
        assert_eq!(
            off(doctor().env("GPUPROF_CUPTI", &library), "tracing"),
            None
        );

        fs::write(sandbox.path("cut short"), "").unwrap();
        install(&sandbox, &sandbox.path("cut short"), place);
        assert_advises(
            &mut doctor(),
            "tracing",
            &format!("{package} --force-reinstall"),
        );
        install(&sandbox, &library, place);
        assert_eq!(off(&mut doctor(), "tracing"), None);
    }
}

#[test]
fn the_toolkits_stub_is_taken_off_the_library_path() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("stubs")).unwrap();
    let source =
        "int cuDriverGetVersion(int *version) { return 34; }\nint cuInit(int flags) { return 34; }";
    fs::write(sandbox.path("stub.c"), source).unwrap();
    sandbox
        .command("cc")
        .args(["-shared", "-fPIC", "stub.c", "-o", "stubs/libcuda.so.1"])
        .succeeds();
    let mut stubbed = sandbox.standin("sh");
    stubbed.args([
        "-c",
        "LD_LIBRARY_PATH=$PWD/stubs:$LD_LIBRARY_PATH exec \"$@\"",
        "sh",
        GPUPROF,
        "doctor",
    ]);
    assert_advises(
        &mut stubbed,
        "driver",
        "take its `stubs` folder out of LD_LIBRARY_PATH",
    );
    assert_eq!(off(&mut on_standin(&sandbox, &[]), "driver"), None);
}

#[test]
#[ignore = "needs a machine with no CUDA toolkit: run tests/run-heavy"]
fn with_no_toolkit_nvdisasm_is_found_where_pip_puts_it() {
    let sandbox = Sandbox::new();
    let doctor = || {
        let mut doctor = sandbox.gpuprof(&["doctor"]);
        doctor.env("PATH", sandbox.path("venv/bin"));
        doctor
    };
    assert_advises(
        &mut doctor(),
        "nvdisasm",
        "pip install nvidia-cuda-nvdisasm",
    );
    let tool = sandbox.path("tool");
    symlink("/bin/echo", &tool).unwrap();
    install(&sandbox, &tool, "cu13/bin/nvdisasm");
    assert_eq!(off(&mut doctor(), "nvdisasm"), None);
}

#[test]
#[ignore = "needs libotf2: run tests/run-heavy"]
fn libotf2_is_found_on_the_library_path() {
    let sandbox = Sandbox::new();
    // The loader gives up at the first file of a name, so these hide the system's library.
    for name in ["libopen-trace-format2.so.10", "libotf2.so.10", "libotf2.so"] {
        fs::write(sandbox.path(name), "").unwrap();
    }
    let doctor = |path| {
        let mut doctor = sandbox.gpuprof(&["doctor"]);
        doctor.env("LD_LIBRARY_PATH", path);
        doctor
    };
    assert_advises(
        &mut doctor("."),
        "libotf2",
        "the folder of libotf2.so on LD_LIBRARY_PATH",
    );
    let mut compiler = sandbox.command("cc");
    let real = compiler
        .arg("-print-file-name=libopen-trace-format2.so.10")
        .succeeds()
        .stdout;
    fs::create_dir(sandbox.path("otf2")).unwrap();
    symlink(real.trim(), sandbox.path("otf2/libotf2.so")).unwrap();
    assert_eq!(off(&mut doctor("otf2:."), "libotf2"), None);
}

#[test]
fn another_output_folder_is_tried() {
    let sandbox = Sandbox::new();
    let doctor = |folder| {
        let mut doctor = sandbox.gpuprof(&["doctor"]);
        doctor.env("GPUPROF_OUTPUT", folder);
        doctor
    };
    assert_advises(
        &mut doctor("/proc/profile"),
        "output folder",
        "another folder with GPUPROF_OUTPUT",
    );
    assert_eq!(off(&mut doctor("new/profile"), "output folder"), None);
}

#[test]
fn a_program_is_rebuilt_as_advised() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("empty.c"), "int main(void) { return 0; }").unwrap();
    let built = |flag| {
        sandbox
            .command("cc")
            .args(["empty.c", flag, "-o", "app"])
            .succeeds();
        sandbox.gpuprof(&["doctor", "./app"])
    };
    assert_advises(
        &mut built("-static"),
        "program: preloading",
        "Link it dynamically",
    );
    assert_advises(
        &mut built("-s"),
        "program: host line info",
        "Rebuild with `-g`",
    );
    for row in ["program: preloading", "program: host line info"] {
        assert_eq!(off(&mut built("-g"), row), None);
    }
}

#[test]
#[ignore = "needs root, to give a file away: run tests/run-heavy"]
fn a_plain_copy_of_a_setuid_program_is_preloaded() {
    let sandbox = Sandbox::new();
    let setuid = sandbox.path("setuid");
    fs::copy("/bin/true", &setuid).unwrap();
    std::os::unix::fs::chown(&setuid, Some(65_533), None).unwrap();
    fs::set_permissions(&setuid, PermissionsExt::from_mode(0o4755)).unwrap();
    let row = "program: preloading";
    assert_advises(
        &mut sandbox.gpuprof(&["doctor", "./setuid"]),
        row,
        "a plain copy",
    );
    sandbox.command("cp").args(["setuid", "copy"]).succeeds();
    assert_eq!(off(&mut sandbox.gpuprof(&["doctor", "./copy"]), row), None);
}

#[test]
#[ignore = "needs perf events and Python: run tests/run-heavy"]
fn a_python_off_the_path_can_be_named() {
    let sandbox = Sandbox::new();
    let python = Path::new(&std::env::var("TEST_TOOLS").unwrap()).join("python3.12/bin/python3");
    let doctor = || {
        let mut doctor = sandbox.gpuprof(&["doctor"]);
        doctor.env("PATH", sandbox.path(""));
        doctor
    };
    assert_advises(
        &mut doctor(),
        "Python frames",
        "gpuprof doctor /path/to/python",
    );
    assert_eq!(off(doctor().arg(python), "Python frames"), None);
}
